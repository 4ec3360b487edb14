/* version.h - the version number. */
#pragma once

#define AGENTTOP_VERSION "0.2.0"
