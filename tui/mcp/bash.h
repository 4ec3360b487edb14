/* bash.h - the tools that start, read, end and list shells. */
#pragma once

#include "tui/mcp/tools.h"

tool_handler bash_run, bash_output, bash_kill, bash_list;
