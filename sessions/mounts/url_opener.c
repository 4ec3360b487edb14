/*
 * url_opener.c - give a session an xdg-open that writes its address to the keeper's FIFO.
 *
 * It is a script, so it needs no mount and works on any image that has a shell. A line of at most
 * PIPE_BUF bytes is written whole. url_requests.c reads it, and trusts none of these checks.
 */
#include "sessions/mounts/url_opener.h"

#include <string.h>

static const char script[] =
	"#!/bin/sh\n"
	"case $#:$1 in\n"
	"*'\n'*) ;;\n"
	"1:[Hh][Tt][Tt][Pp]://?* | 1:[Hh][Tt][Tt][Pp][Ss]://?*)\n"
	"\t[ ${#1} -le 2048 ] && printf '%s\\n' \"$1\" >" PLAN_URL_FIFO " && exit\n"
	"esac\n"
	"echo 'xdg-open: a session can open one http or https address, of at most 2048 bytes' >&2\n"
	"exit 1\n";

int url_opener_add(struct policy *policy, struct error *err)
{
	auto_strlist struct strlist path = policy->path;

	policy->path = (struct strlist){ 0 };
	strlist_add(&policy->path, PLAN_BIN_DIR);
	strlist_extend(&policy->path, &path);
	policy_generate(policy, PLAN_URL_OPENER, script)->is_program = true;
	strlist_set(&policy->env, "BROWSER", PLAN_URL_OPENER);
	return 0;
}
