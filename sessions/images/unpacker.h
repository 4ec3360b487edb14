/*
 * unpacker.h - what agenttop and its unpacking helper say to each other.
 *
 *   agenttop-unpack FORM SOURCE TAG FOLDER LIMIT
 *
 * It fills FOLDER/files, and writes a JSON object a line: {done, total} in bytes as it goes, and at
 * last {digest, env, unreadable} or {error, hint}.
 */
#pragma once

#define UNPACKER_NAME "agenttop-unpack"

#define FORM_REGISTRY "registry" /* to the helper: what skopeo left in a `dir:` */
#define FORM_OCI "oci"
#define FORM_OCI_ARCHIVE "oci-archive"
#define FORM_DOCKER_ARCHIVE "docker-archive"
#define FORM_TARBALL "tarball"
#define FORM_DIRECTORY "directory"

#if defined(__x86_64__)
#define IMAGE_ARCHITECTURE "amd64"
#else
#define IMAGE_ARCHITECTURE "arm64"
#endif
