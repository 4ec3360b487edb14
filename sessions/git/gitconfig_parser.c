/*
 * gitconfig_parser.c - parse and write git's configuration files, and follow their includes.
 *
 * A session may have written a repository's files, so their size and number are limited.
 */
#include "sessions/git/gitconfig_parser.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "sessions/git/gitignore.h"

#define BYTES_MAX ((size_t)4 << 20)
/* Each setting repeats its section's name. */
#define PARSED_BYTES_MAX (4 * BYTES_MAX)
#define FILES_MAX 256
/* git itself fails on deeper includes. */
#define DEPTH_MAX 10
#define SECTION_MAX 4096

struct cursor {
	const char *at, *end;
};

static int peek(const struct cursor *in)
{
	return in->at < in->end ? (unsigned char)*in->at : '\n';
}

static int next(struct cursor *in)
{
	int c = peek(in);

	in->at += in->at < in->end;
	return c;
}

static void skip_line(struct cursor *in)
{
	while (next(in) != '\n')
		;
}

static void parse_section(struct cursor *in, struct buffer *section)
{
	bool quoted = false;

	buffer_truncate(section, 0);
	for (int c; (c = next(in)) != '\n' && (quoted || c != ']') && section->len < SECTION_MAX;) {
		if (c == '"' && (quoted = !quoted))
			buffer_add_byte(section, '.');
		else if (c != '"' && quoted)
			buffer_add_byte(section, (char)(c == '\\' ? next(in) : c));
		else if (c != '"' && !isspace(c))
			buffer_add_byte(section, (char)tolower(c));
	}
}

static char unescape(int c)
{
	return (char)(c == 'n' ? '\n' : c == 't' ? '\t' : c == 'b' ? '\b' : c);
}

static void parse_value(struct cursor *in, struct buffer *out)
{
	size_t start = out->len, kept = start;
	bool quoted = false;

	for (int c; (c = next(in)) != '\n';) {
		if (!quoted && (c == '#' || c == ';')) {
			skip_line(in);
			break;
		}
		if (c == '"') {
			quoted = !quoted;
		} else if (c == '\\') {
			in->at += peek(in) == '\r';
			if ((c = next(in)) != '\n')
				buffer_add_byte(out, unescape(c));
			kept = out->len;
		} else if (quoted || !isspace(c) || out->len > start) {
			buffer_add_byte(out, (char)c);
			kept = quoted || !isspace(c) ? out->len : kept;
		}
	}
	buffer_truncate(out, kept);
}

static void parse_setting(struct cursor *in, const struct buffer *section, struct buffer *setting)
{
	buffer_truncate(setting, 0);
	buffer_add(setting, section->data, section->len);
	buffer_add_byte(setting, '.');
	while (isalnum(peek(in)) || peek(in) == '-')
		buffer_add_byte(setting, (char)tolower(next(in)));
	buffer_add_byte(setting, '\n');
	while (peek(in) == ' ' || peek(in) == '\t')
		in->at++;
	if (peek(in) == '=') {
		in->at++;
		parse_value(in, setting);
	} else {
		buffer_add_text(setting, "true");
		skip_line(in);
	}
}

bool gitconfig_parse(const char *text, size_t len, struct strlist *settings)
{
	return gitconfig_parse_spans(text, len, settings, NULL);
}

bool gitconfig_parse_spans(const char *text, size_t len, struct strlist *settings,
			   struct gitconfig_span **spans)
{
	auto_erased struct buffer section = { 0 }, setting = { 0 };
	struct cursor in = { text, text + len };

	/* Neither grows later, which would leave a copy. */
	buffer_reserve(&section, MIN(len, SECTION_MAX) + 1);
	buffer_reserve(&setting, len + sizeof(".\ntrue"));
	for (size_t parsed_bytes = 0; in.at < in.end;) {
		int c = peek(&in);

		if (c == '#' || c == ';') {
			skip_line(&in);
		} else if (c < 0x80 && isalpha(c)) {
			size_t start = in.at - text, count = settings->count;

			parse_setting(&in, &section, &setting);
			/* A section's name may have held a NUL. */
			if (strchr(setting.data, '\n'))
				strlist_add(settings, setting.data);
			if (spans && settings->count > count)
				*array_push(*spans, count) =
					(struct gitconfig_span){ start, in.at - text };
			parsed_bytes += setting.len;
		} else if (next(&in) == '[') {
			parse_section(&in, &section);
		}
		if (section.len >= SECTION_MAX || parsed_bytes > PARSED_BYTES_MAX)
			return false;
	}
	return true;
}

const char *gitconfig_value(const char *setting)
{
	const char *end = strchrnul(setting, '\n');

	return end + (*end != '\0');
}

const char *gitconfig_name(const char *setting)
{
	const char *dot = memrchr(setting, '.', strchrnul(setting, '\n') - setting);

	return dot ? dot + 1 : setting;
}

bool gitconfig_key_matches(const char *setting, const char *keys)
{
	size_t section_len = strchrnul(setting, '.') - setting + 1;

	for (const char *end; *keys; keys = end + (*end != '\0')) {
		end = strchrnul(keys, ' ');
		if (*keys != *setting || (size_t)(end - keys) <= section_len ||
		    strncmp(keys, setting, section_len) != 0)
			continue;

		const char *name = gitconfig_name(setting);
		size_t name_len = strchrnul(name, '\n') - name;

		keys += section_len;
		if (*keys == '*' ||
		    ((size_t)(end - keys) == name_len && strncmp(keys, name, name_len) == 0))
			return true;
	}
	return false;
}

bool gitconfig_is_include(const char *setting)
{
	return gitconfig_key_matches(setting, "include.path includeif.path");
}

static bool is_name(const char *name, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (name[i] != '-' && (name[i] & 0x80 || !isalnum((unsigned char)name[i])))
			return false;
	return len;
}

static void write_escaped(struct buffer *text, const char *bytes, size_t len)
{
	char *start = buffer_reserve(text, 2 * len), *end = start;

	for (size_t i = 0; i < len; i++) {
		if (bytes[i] == '"' || bytes[i] == '\\' || bytes[i] == '\n')
			*end++ = '\\';
		*end++ = (char)(bytes[i] == '\n' ? 'n' : bytes[i]);
	}
	buffer_commit(text, end - start);
}

void gitconfig_write(struct buffer *text, const char *setting)
{
	const char *name = gitconfig_name(setting), *value = gitconfig_value(setting);
	size_t section_len = strcspn(setting, "."), name_len = strcspn(name, "\n");
	const char *sub = setting + section_len + 1;
	/* Other programs that read these files do not all know quotes. */
	bool is_quoted = strpbrk(value, " \t\r\v\f#;");

	if (name == setting || !is_name(setting, section_len) || !is_name(name, name_len) ||
	    !isalpha((unsigned char)*name))
		return;
	buffer_add_byte(text, '[');
	buffer_add(text, setting, section_len);
	if (sub < name) {
		buffer_add_text(text, " \"");
		write_escaped(text, sub, name - 1 - sub);
		buffer_add_byte(text, '"');
	}
	buffer_add_text(text, "]\n\t");
	buffer_add(text, name, name_len);
	buffer_add_text(text, is_quoted ? " = \"" : " = ");
	write_escaped(text, value, strlen(value));
	buffer_add_text(text, is_quoted ? "\"\n" : "\n");
}

char *gitconfig_path(const struct gitconfig *config, const char *dir, const char *value)
{
	const char *in_prefix = skip_prefix(value, "%(prefix)/");

	if (in_prefix)
		return path_resolve("/usr", in_prefix);
	if (*value != '~')
		return path_resolve(dir, value);

	const char *rest = strchrnul(value, '/');
	auto_free char *name = xstrndup(value + 1, rest - value - 1);
	const struct passwd *user = *name ? getpwnam(name) : NULL;

	if (*name && !user)
		return path_resolve(dir, value);
	rest += strspn(rest, "/");
	return path_resolve(user ? user->pw_dir : config->home, *rest ? rest : ".");
}

/* As git matches a condition, in which a final slash stands for all that is beneath. */
static bool matches(const char *pattern, const char *text, bool caseless)
{
	auto_free char *whole =
		xasprintf("%s%s", pattern, text_ends_with(pattern, "/") ? "**" : "");
	auto_free char *subject = xstrdup(text);

	for (char *at = whole; caseless && *at; at++)
		*at = (char)tolower((unsigned char)*at);
	for (char *at = subject; caseless && *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return gitignore_match_path(whole, subject);
}

/* An absolute pattern, with the symlinks resolved that come before its first wildcard. */
static char *git_dir_pattern(const struct gitconfig *config, const char *file, const char *typed)
{
	if (typed[0] != '/' && typed[0] != '~' && !skip_prefix(typed, "./"))
		return xasprintf("**/%s", typed);

	size_t len = strcspn(typed, "*?[\\");

	while (typed[len] && typed[len] != '/')
		len--;

	auto_free char *literal = xstrndup(typed, len), *dir = path_parent(file);
	auto_free char *named = gitconfig_path(config, dir, len ? literal : "/");
	auto_free char *real = symlinks_resolve_new(named);
	struct buffer pattern = { 0 };

	for (const char *at = real[1] ? real : ""; *at; at++) {
		if (strchr("*?[\\", *at))
			buffer_add_byte(&pattern, '\\');
		buffer_add_byte(&pattern, *at);
	}
	buffer_add_text(&pattern, !typed[len] && text_ends_with(typed, "/") ? "/" : typed + len);
	return buffer_take(&pattern);
}

/* `file` is the real path of the file that has the condition. Sets `can_change` in `top`. */
static bool holds(const struct gitconfig *config, const char *file, const char *condition,
		  bool *can_change)
{
	const char *caseless = skip_prefix(condition, "gitdir/i:");
	const char *git_dir = caseless ?: skip_prefix(condition, "gitdir:");
	const char *branch = skip_prefix(condition, "onbranch:");
	const char *url = skip_prefix(condition, "hasconfig:remote.*.url:");

	*can_change = branch || url;
	if (branch)
		return config->branch && matches(branch, config->branch, false);
	for (size_t i = 0; url && config->remote_urls && i < config->remote_urls->count; i++)
		if (gitignore_match_path(url, config->remote_urls->items[i]))
			return true;
	if (!git_dir || !config->git_dir)
		return false;

	auto_free char *pattern = git_dir_pattern(config, file, git_dir);

	if (matches(pattern, config->git_dir, caseless))
		return true;
	/* It is for a submodule, or for a repository that is nested in the work tree. */
	*can_change = config->top && *git_dir != '.' && path_within(pattern, config->top);
	return false;
}

static void read_file(struct gitconfig *config, const char *path, struct gitconfig_origin origin);

/* Takes ownership of `setting`, which is from the file `path`, whose real path is `real`. */
static void add_setting(struct gitconfig *config, char *setting, const char *path, const char *real,
			struct gitconfig_origin origin)
{
	size_t index = config->settings.count, count = index;
	const char *rest = skip_prefix(setting, "includeif."), *name = gitconfig_name(setting);
	bool follow = skip_prefix(setting, "include.path\n"), can_change = false;

	*array_push(config->origins, count) = origin;
	strlist_adopt(&config->settings, setting);
	if (rest && rest < name && skip_prefix(name, "path\n")) {
		auto_free char *condition = xstrndup(rest, name - 1 - rest);

		follow = config->all_includes || holds(config, real, condition, &can_change);
	}
	if (can_change && config->keep_conditions) {
		config->origins[index].opens = true;
		origin.condition = index + 1;
		origin.inactive |= !follow;
		follow = true;
	}
	if (!follow)
		return;

	const char *value = gitconfig_value(setting);
	auto_free char *dir = path_parent(path);
	/* `dir` may be a symlink, whose ".." is elsewhere. */
	auto_free char *real_dir = skip_prefix(value, "../") ? symlinks_resolve_new(dir) : NULL;
	auto_free char *named = gitconfig_path(config, real_dir ?: dir, value);

	origin.include = index + 1;
	config->depth++;
	read_file(config, named, origin);
	config->depth--;
}

int gitconfig_read_text(const char *path, size_t limit, struct buffer *text, struct error *err)
{
	auto_fd int fd = safe_fs_open(AT_FDCWD, path, O_RDONLY, 0);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return fail(err, errno, "open %s", path);
	if ((size_t)st.st_size > limit)
		return fail(err, EFBIG, "read %s (at most %zu bytes)", path, limit);
	if (!S_ISREG(st.st_mode))
		return fail(err, 0, "read %s: not a regular file", path);
	return file_read_sized(fd, st.st_size, path, limit, text, err);
}

static void read_file(struct gitconfig *config, const char *path, struct gitconfig_origin origin)
{
	auto_strlist struct strlist links = { 0 }, settings = { 0 };
	auto_erased struct buffer text = { 0 };
	struct error *err = &config->error, unread = { 0 };

	if (err->text[0])
		return;
	strlist_add(&config->files, path);

	auto_free char *real = symlinks_resolve(path, &links);
	enum gitconfig_trust trust =
		real && config->check_file && (config->depth || !config->untrusted)
			? config->check_file(config->owner, path, !origin.untrusted)
			: GITCONFIG_TRUSTED;

	origin.untrusted |= trust == GITCONFIG_UNTRUSTED;
	if (real && trust != GITCONFIG_REFUSED)
		gitconfig_read_text(real, BYTES_MAX - config->bytes, &text, &unread);
	config->bytes += text.len;
	if (config->files.count > FILES_MAX)
		fail(err, 0, "more than %d files, at %s", FILES_MAX, path);
	else if (config->depth > DEPTH_MAX)
		fail(err, 0, "includes more than %d deep, at %s", DEPTH_MAX, path);
	else if (unread.code == EFBIG)
		fail(err, 0, "more than 4M of text, at %s", path);
	else if (text.len && !gitconfig_parse(text.data, text.len, &settings))
		fail(err, 0, "section names that are too long, at %s", path);
	for (size_t i = 0; i < settings.count; i++)
		add_setting(config, take_ptr(&settings.items[i]), path, real, origin);
}

void gitconfig_read(struct gitconfig *config, const char *path)
{
	read_file(config, path, (struct gitconfig_origin){ .untrusted = config->untrusted });
}

void gitconfig_add(struct gitconfig *config, const char *key, const char *value)
{
	char *setting = xmalloc(strlen(key) + strlen(value) + 2);

	stpcpy(stpcpy(stpcpy(setting, key), "\n"), value);

	const char *name = gitconfig_name(setting), *sub = strchrnul(setting, '.');

	for (char *at = setting; *at != '\n'; at++)
		if (at < sub || at >= name)
			*at = (char)tolower((unsigned char)*at);
	add_setting(config, setting, "/", "/", (struct gitconfig_origin){ 0 });
}

const char *gitconfig_get(const struct gitconfig *config, const char *key)
{
	for (size_t i = config->settings.count; i--;) {
		const char *rest = skip_prefix(config->settings.items[i], key);

		if (rest && *rest == '\n' && !(config->origins && config->origins[i].inactive))
			return rest + 1;
	}
	return NULL;
}

bool gitconfig_is_true(const char *value)
{
	return value && (strcasecmp(value, "true") == 0 || strcasecmp(value, "yes") == 0 ||
			 strcasecmp(value, "on") == 0 || strtol(value, NULL, 10) != 0);
}

void gitconfig_done(struct gitconfig *config)
{
	for (size_t i = 0; i < config->settings.count; i++)
		explicit_bzero(config->settings.items[i], strlen(config->settings.items[i]));
	strlist_done(&config->settings);
	strlist_done(&config->files);
	free(take_ptr(&config->origins));
}
