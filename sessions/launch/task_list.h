/* task_list.h - read a file of tasks, one on each line, and name their sessions. */
#pragma once

#include "core/base/error.h"
#include "core/base/strlist.h"

/* Adds at least one task, or fails. The path "-" is stdin. */
int task_list_read(const char *path, struct strlist *tasks, struct error *err);

/* PREFIX-NUMBER; without a prefix, the task's first words, or else task-NUMBER. */
char *task_list_name(const char *task, const char *prefix, size_t number);
