/* token_scan.c - recognise tokens in free text. One with no known form and no name is missed. */
#include "core/base/token_scan.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"

#define DIGITS "0123456789"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define NAME_LETTERS "_-" DIGITS UPPER LOWER
#define VALUE_ENDS " \t\r\n\"'`\\&;,)"
#define RANDOM_LEN_MIN 12
#define RANDOM_CHANGES_MIN 4
#define LITERAL_LEN_MIN 8
/* A URL's user name of this length is taken for a token. */
#define USER_NAME_MAX 20
/* These keep the search linear. */
#define COMMAND_LEN_MAX 512
#define PRIVATE_KEY_MAX 16384

static const struct {
	const char *prefix;
	size_t least; /* letters and digits that suffice in a script; 0 if they must look random */
} forms[] = {
	{ "ghp_", 5 },
	{ "gho_", 5 },
	{ "ghu_", 5 },
	{ "ghs_", 5 },
	{ "ghr_", 5 },
	{ "github_pat_", 5 },
	{ "glpat-", 3 },
	{ "sk-ant-", 3 },
	{ "sk-proj-", 3 },
	{ "sk-or-", 2 },
	{ "sk-", 20 },
	{ "gsk_", 20 },
	{ "sk_live_", 8 },
	{ "rk_live_", 8 },
	{ "xoxb-", 5 },
	{ "xoxp-", 5 },
	{ "xapp-", 0 },
	{ "npm_", 30 },
	{ "pypi-AgE", 8 },
	{ "pypi-", 0 },
	{ "hf_", 30 },
	{ "AIza", 8 },
	{ "AKIA", 16 },
	{ "lin_api_", 8 },
	{ "ntn_", 0 },
	{ "xai-", 0 },
	{ "tvly-", 0 },
	{ "ya29.", 0 },
	{ "ATATT", 8 },
	{ "ATBB", 8 },
	{ "figd_", 8 },
	{ "AGE-SECRET-KEY-", 8 },
	{ "hooks.slack.com/", 0 },
	{ "discord.com/api/webhooks/", 0 },
};

/* Options that take a password only in one program. */
static const struct {
	const char *program, *option;
	bool attached; /* the password is in the option's word */
} password_options[] = {
	{ "mysql", "-p", true },    { "mariadb", "-p", true },    { "sshpass", "-p", true },
	{ "sshpass", "-p", false }, { "redis-cli", "-a", false }, { "docker login", "-p", false },
};

/* Each list has words that end with a space. */
#define ENDINGS "token secret passphrase apikey authorization cookie credential credentials "
/* These count only as the last of several words. */
#define LAST_WORDS "key pass pat auth dsn webhook pwd pw "
#define LOOSE_ENDINGS "key pass auth pwd pw "
/* Such a name tells about a secret. Codex's env_key is the name of a variable. */
#define HARMLESS_ENDINGS                                                                           \
	"file path dir url type name store env var command cmd stdin length limit tokens env_key "

/* The length of the one of `endings` that the name ends with, or 0. */
static size_t ending_len(const char *name, size_t len, const char *endings)
{
	for (size_t own; (own = strchrnul(endings, ' ') - endings); endings += own + 1)
		if (len >= own && tolower((unsigned char)name[len - own]) == *endings &&
		    strncasecmp(name + len - own, endings, own) == 0)
			return own;
	return 0;
}

static bool has_part(const char *name, size_t len, const char *part)
{
	for (size_t i = 0, own = strlen(part); i + own <= len; i++)
		if (tolower((unsigned char)name[i]) == *part &&
		    strncasecmp(name + i, part, own) == 0)
			return true;
	return false;
}

static bool is_word(const char *word, size_t len, const char *name)
{
	return len == strlen(name) && strncasecmp(word, name, len) == 0;
}

bool token_scan_is_name(const char *name, size_t len)
{
	size_t start = len - ending_len(name, len, LAST_WORDS);
	bool is_last = start && start < len &&
		       (strchr("_-", name[start - 1]) ||
			(strchr(LOWER, name[start - 1]) && strchr(UPPER, name[start])));

	return (is_last || ending_len(name, len, ENDINGS) || has_part(name, len, "passw") ||
		is_word(name, len, "pwd")) &&
	       !ending_len(name, len, HARMLESS_ENDINGS);
}

bool token_scan_may_be_name(const char *name, size_t len)
{
	return token_scan_is_name(name, len) || ending_len(name, len, LOOSE_ENDINGS) ||
	       has_part(name, len, "token") || has_part(name, len, "secret") ||
	       has_part(name, len, "passw") || is_word(name, len, "pat");
}

static int kind_of(char letter)
{
	unsigned char byte = letter;

	return byte > 0x7f ? 0 : isdigit(byte) ? 1 : islower(byte) ? 2 : isupper(byte) ? 3 : 0;
}

/* Changes between letters and digits count fully, and those from small to capital letters half. */
bool token_scan_is_random(const char *text, size_t len)
{
	size_t run = 0, halves = 0;
	bool has_digit = false;

	for (size_t i = 0; i < len; i++) {
		int kind = kind_of(text[i]), last = run ? kind_of(text[i - 1]) : kind;

		run = kind ? run + 1 : 0;
		has_digit = kind == 1 || (kind && has_digit);
		halves = !kind ? 0 : halves + ((kind == 1) != (last == 1) ? 2 : kind > last);
		if (has_digit && run >= RANDOM_LEN_MIN && halves / 2 >= RANDOM_CHANGES_MIN)
			return true;
	}
	return false;
}

bool token_scan_is_random_word(const char *text)
{
	return kind_of(*text) && !text[strspn(text, NAME_LETTERS)] &&
	       token_scan_is_random(text, strlen(text));
}

static bool has_any(const char *text, size_t len, const char *letters)
{
	while (len--)
		if (strchr(letters, text[len]))
			return true;
	return false;
}

/* A variable, a template's field, or a wildcard. */
static bool is_reference(const char *value, size_t len, enum token_scan kind)
{
	if (!has_any(value, len, DIGITS UPPER LOWER) || strchr("<{%(=", *value) ||
	    memmem(value, len, "${", 2) || memmem(value, len, "$(", 2) ||
	    skip_prefix(value, TOKEN_LEFT_OUT))
		return true;
	/* A password may start with a dollar too. */
	return *value == '$' && (kind < TOKEN_SCAN_SETTING || has_any(value, len, "/_") ||
				 !has_any(value, len, DIGITS) || !has_any(value, len, LOWER));
}

static bool looks_secret(const char *value, size_t len)
{
	return len >= LITERAL_LEN_MIN && has_any(value, len, DIGITS) &&
	       has_any(value, len, LOWER) && !has_any(value, len, ":$({[* ");
}

static bool is_literal(const char *value, size_t len, enum token_scan kind)
{
	if (is_reference(value, len, kind))
		return false;
	if (token_scan_is_random(value, len))
		return kind == TOKEN_SCAN_SETTING || !has_any(value, len, "(");
	/* A path, an option, a pattern, a call, or the second half of a refspec. */
	if (strchr("/~.-", *value) || value[len - 1] == '*' || skip_prefix(value, "refs/") ||
	    (has_any(value, len, "({[") && (kind < TOKEN_SCAN_SETTING || value[len] == ')')))
		return false;
	return kind == TOKEN_SCAN_SETTING || looks_secret(value, len) ||
	       (kind == TOKEN_SCAN_SCRIPT && len >= LITERAL_LEN_MIN && !has_any(value, len, "$"));
}

static const char *skip_scheme(const char *value)
{
	static const char *const schemes[] = { "Bearer ", "Basic ", "token " };

	for (size_t i = 0; i < ARRAY_LEN(schemes); i++)
		if (strncasecmp(value, schemes[i], strlen(schemes[i])) == 0)
			return value + strlen(schemes[i]);
	return value;
}

/* Skips an opening quote, which may be escaped. Returns it, or 0. */
static char skip_quote(const char **at)
{
	const char *quote = *at + strspn(*at, "\\");

	if (*quote != '"' && *quote != '\'')
		return 0;
	*at = quote + 1;
	return *quote;
}

static size_t value_len(const char *value, char quote, bool with_spaces)
{
	size_t len = strcspn(value, quote == '"' ? "\r\n\"\\" : quote ? "\r\n'" : VALUE_ENDS "}");
	const char *space = memchr(value, ' ', len);

	return !space || (with_spaces && space > value && value[len] == quote)
		       ? len
		       : (size_t)(space - value);
}

static bool starts_line(const char *text, const char *at)
{
	while (at > text && strchr(" \t", at[-1]))
		at--;
	return at == text || at[-1] == '\n';
}

/* NAME=VALUE, "NAME": "VALUE", ${NAME:-VALUE} and --NAME VALUE. */
static const char *after_name(const char *text, const char *name, size_t name_len,
			      enum token_scan kind, size_t *len)
{
	const char *end = name + name_len, *sign = end + strspn(end, "\\\"'] \t");
	bool has_sign = *sign == '=' || *sign == ':';
	bool has_default = skip_prefix(sign, ":-") || skip_prefix(sign, ":=");
	const char *at = has_sign ? sign + 1 + has_default : end + strspn(end, "\"'");

	at += strspn(at, " \t");

	bool is_tight = has_default || (*end == '=' && at == end + 1);
	char quote = skip_quote(&at);
	const char *value = skip_scheme(at);

	*len = value_len(value, quote, kind > TOKEN_SCAN_TEXT && (is_tight || !has_sign));

	/* Elsewhere a bare word is likely to be an identifier. */
	bool is_text = quote || value != at || *name == '-';
	bool ends_line = !value[*len] || strchr("\r\n", value[*len]);
	bool is_field = *end == ':' &&
			(memchr(name, '-', name_len) || (ends_line && starts_line(text, name)));
	bool is_argument = value[*len] == ',' || value[*len] == ')';

	if (kind == TOKEN_SCAN_SCRIPT && !is_text && !is_field && (!is_tight || is_argument))
		kind = TOKEN_SCAN_TEXT;
	if (kind == TOKEN_SCAN_TEXT && !is_text && has_any(name, name_len, LOWER) &&
	    !token_scan_is_random(value, *len))
		return NULL;
	return is_literal(value, *len, kind) ? value : NULL;
}

/* The length of a token with a well-known form, or 0. */
static size_t form_len(const char *word, enum token_scan kind)
{
	for (size_t i = 0; i < ARRAY_LEN(forms); i++) {
		const char *rest =
			*word == *forms[i].prefix ? skip_prefix(word, forms[i].prefix) : NULL;

		if (!rest)
			continue;

		size_t len = rest - word +
			     strspn(rest, rest[-1] == '/' ? "/" NAME_LETTERS : NAME_LETTERS);
		bool is_long = forms[i].least && strspn(rest, DIGITS UPPER LOWER) >= forms[i].least;

		if (token_scan_is_random(word, len) ||
		    (is_long && (kind > TOKEN_SCAN_TEXT || skip_prefix(word, "AKIA"))))
			return len;
	}

	/* Telegram's is NUMBER:AA..., and follows "bot" in a URL. */
	const char *number = *word == 'b' ? skip_prefix(word, "bot") ?: word : word;
	size_t digits = kind_of(*number) == 1 ? strspn(number, DIGITS) : 0;
	const char *key = digits >= 6 ? skip_prefix(number + digits, ":AA") : NULL;

	return key && strspn(key, NAME_LETTERS) >= 20 ? key + strspn(key, NAME_LETTERS) - word : 0;
}

/* The @ after a URL's login. What follows a colon and is no port is a password, slashes and all. */
static const char *find_login_end(const char *start)
{
	size_t len = strcspn(start, "/ \t\r\n\"'");
	const char *end = memrchr(start, '@', len), *colon = memchr(start, ':', len);

	if (end || !colon || *start == '[' ||
	    colon + 1 + strspn(colon + 1, DIGITS) == start + len ||
	    is_reference(colon + 1, start + len - colon - 1, TOKEN_SCAN_SETTING))
		return end;
	end = start + len + strcspn(start + len, "@ \t\r\n\"'");
	return *end == '@' ? end : NULL;
}

/* `start` follows a "://". Finds the password, or all of a login whose user name is a token. */
static const char *in_login(const char *text, const char *start, enum token_scan kind, size_t *len)
{
	const char *end = find_login_end(start);

	if (!end)
		return NULL;

	const char *colon = memchr(start, ':', end - start);
	size_t user_len = (colon ?: end) - start;
	bool is_ssh = start - text >= 6 && skip_prefix(start - 6, "ssh");
	bool is_long = kind > TOKEN_SCAN_TEXT && !is_ssh && user_len >= USER_NAME_MAX &&
		       (!colon || colon + 1 == end) && !is_reference(start, user_len, kind);

	*len = end - start;
	if (is_long || token_scan_is_random(start, user_len) || form_len(start, kind))
		return start;
	*len = colon ? end - colon - 1 : 0;
	if (!colon || is_reference(colon + 1, *len, kind))
		return NULL;
	return kind > TOKEN_SCAN_TEXT || token_scan_is_random(colon + 1, *len) ||
			       (*len >= LITERAL_LEN_MIN && has_any(colon + 1, *len, DIGITS))
		       ? colon + 1
		       : NULL;
}

/* Whether the shell command that has `at` names the program before it. */
static bool is_option_of(const char *text, const char *at, const char *program)
{
	const char *start = at;

	while (start > text && at - start < COMMAND_LEN_MAX && !strchr(";|", start[-1]) &&
	       !skip_prefix(start - 1, "&&") &&
	       (start[-1] != '\n' || (start - 1 > text && start[-2] == '\\')))
		start--;
	return memmem(start, at - start, program, strlen(program));
}

/* As in `curl -u USER:PASSWORD` and `mysql -pPASSWORD`. */
static const char *after_option(const char *text, const char *word, size_t word_len,
				enum token_scan kind, size_t *len)
{
	const char *next = word + word_len + strspn(word + word_len, " ="), *value = NULL;
	bool is_login = (word[1] == 'u' && word_len == 2) || is_word(word, word_len, "--user") ||
			is_word(word, word_len, "--proxy-user");
	bool is_certain = !is_login || is_option_of(text, word, "curl");

	for (size_t i = 0; !value && i < ARRAY_LEN(password_options); i++) {
		const char *rest = skip_prefix(word, password_options[i].option);

		if (rest && (*rest != ' ') == password_options[i].attached &&
		    is_option_of(text, word, password_options[i].program))
			value = password_options[i].attached ? rest : next;
	}
	if (is_login)
		value = next;
	if (!value)
		return NULL;

	char quote = skip_quote(&value);

	if (is_login) {
		value += strspn(value, NAME_LETTERS ".@${}");
		if (*value++ != ':')
			return NULL;
		quote = (char)(skip_quote(&value) ?: quote);
	}
	*len = value_len(value, quote, kind > TOKEN_SCAN_TEXT);
	if (kind > TOKEN_SCAN_TEXT)
		kind = is_certain ? TOKEN_SCAN_SETTING : TOKEN_SCAN_SCRIPT;
	return is_literal(value, *len, kind) ? value : NULL;
}

/* `word` is PRIVATE, in a line that may open a key. A hook that searches for keys has no body. */
static const char *in_private_key(const char *text, const char *word, enum token_scan kind,
				  size_t *len)
{
	const char *body = skip_prefix(word, "PRIVATE KEY-----")
				   ?: skip_prefix(word, "PRIVATE KEY BLOCK-----");
	size_t before = MIN((size_t)(word - text), strlen("END ENCRYPTED "));

	if (!body || memmem(word - before, before, "END ", strlen("END ")))
		return NULL;

	bool ends_line = *body == '\n' || *body == '\r';
	const char *end =
		ends_line ? memmem(body, strnlen(body, PRIVATE_KEY_MAX), "-----END", 8) : NULL;

	*len = end ? (size_t)(end - body) : strspn(body, "\r\n\\+/= \t" DIGITS UPPER LOWER);
	return token_scan_is_random(body, *len) || (ends_line && kind > TOKEN_SCAN_TEXT &&
						    has_any(body, *len, UPPER LOWER))
		       ? body
		       : NULL;
}

static const char *at_word(const char *text, const char *word, size_t word_len,
			   enum token_scan kind, size_t *len)
{
	const char *rest;

	if ((*len = form_len(word, kind)))
		return word;
	if (*word == 'P' && (rest = in_private_key(text, word, kind, len)))
		return rest;
	if (*word == '-' && (rest = after_option(text, word, word_len, kind, len)))
		return rest;
	if (is_word(word, word_len, "bearer") && word[word_len] == ' ') {
		rest = word + word_len + 1;
		*len = strcspn(rest, VALUE_ENDS);
		return is_literal(rest, *len, *word == 'B' ? kind : MIN(kind, TOKEN_SCAN_SCRIPT))
			       ? rest
			       : NULL;
	}
	if ((rest = skip_prefix(word + word_len, "://")))
		return in_login(text, rest, kind, len);
	rest = word + word_len;
	while (*rest && strchr("\\\"'] \t", *rest))
		rest++;
	if (*rest != '=' && *rest != ':' && (*word != '-' || rest == word + word_len))
		return NULL;
	/* A host, as in git@github-pat:me/app or https://my-auth:8443. */
	if (*rest == ':' && rest[1] != ' ' && word > text &&
	    (word[-1] == '@' || (word - text >= 3 && skip_prefix(word - 3, "://"))))
		return NULL;
	/* A plain "key" is most often a sort key or a map's, except in a URL. */
	if (is_word(word, word_len, "key"))
		return word > text && strchr("?&", word[-1])
			       ? after_name(text, word, word_len, kind, len)
			       : NULL;
	if (is_word(word, word_len, "--key"))
		return after_name(text, word, word_len, TOKEN_SCAN_TEXT, len);
	if (token_scan_is_name(word, word_len))
		return after_name(text, word, word_len, kind, len);
	return kind > TOKEN_SCAN_TEXT && token_scan_may_be_name(word, word_len) &&
			       !ending_len(word, word_len, HARMLESS_ENDINGS)
		       ? after_name(text, word, word_len, TOKEN_SCAN_SCRIPT, len)
		       : NULL;
}

const char *token_scan_next(const char *text, const char *from, enum token_scan kind, size_t *len)
{
	for (const char *at = from; *at;) {
		size_t word_len = 0;

		while (kind_of(at[word_len]) || at[word_len] == '_' || at[word_len] == '-')
			word_len++;

		const char *token = word_len ? at_word(text, at, word_len, kind, len) : NULL;

		if (token)
			return token;
		at += word_len ?: 1;
	}
	return NULL;
}

bool token_scan_has(const char *text, enum token_scan kind)
{
	return token_scan_next(text, text, kind, &(size_t){ 0 });
}

char *token_scan_remove(const char *text, enum token_scan kind)
{
	auto_buffer struct buffer out = { 0 };
	const char *from = text;
	size_t len;

	for (const char *at; (at = token_scan_next(text, from, kind, &len)); from = at + len)
		buffer_printf(&out, "%.*s" TOKEN_LEFT_OUT, (int)(at - from), from);
	if (from == text)
		return NULL;
	buffer_add_text(&out, from);
	return buffer_take(&out);
}

char *token_scan_strip_logins(const char *text)
{
	char *copy = xmalloc(strlen(text) + 1), *out = copy;
	const char *from = text;
	size_t len;

	for (const char *at; (at = strstr(from, "://"));) {
		at += strlen("://");
		out = mempcpy(out, from, at - from);
		from = in_login(text, at, TOKEN_SCAN_SETTING, &len) ? find_login_end(at) + 1 : at;
	}
	memcpy(out, from, strlen(from) + 1);
	return copy;
}
