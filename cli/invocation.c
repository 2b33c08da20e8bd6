#include <stdarg.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "common/text.h"

enum { FLAGS_MAX = 64 };

void invocation_parse(struct invocation *call, const struct flag *flags)
{
	struct flag all[FLAGS_MAX] = {{"json", NULL, "Print JSON, for scripts", .on = &call->json}};
	struct usage usage = call->usage;

	for (unsigned i = 0; flags && flags[i].name && i + 2 < FLAGS_MAX; i++)
		all[i + 1] = flags[i];
	usage.flags = all;
	flags_parse(&call->arguments, &usage, call->argc, call->argv);

	unsigned count = call->arguments.operand_count;
	if (count < call->operands_min || count > call->operands_max) {
		fprintf(stderr, "%s: too %s arguments; give %s\n", usage.command,
			count < call->operands_min ? "few" : "many", usage.operands);
		exit(EXIT_USAGE);
	}
}

const struct config *invocation_config(const struct invocation *call)
{
	static struct config config;
	struct error error;
	if (!config_load(&config, call->arguments.config, CONFIG_FOR_CLI, &error))
		exit(invocation_fail(call, "bad_settings", "%s", error.text));
	return &config;
}

int invocation_fail(const struct invocation *call, const char *code, const char *format, ...)
{
	char message[1024], shown[ESCAPE_GROWTH * sizeof message];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);

	fprintf(stderr, "%s: %s\n", call->usage.command, text_escape(shown, sizeof shown, message));
	if (call->json) {
		json_t *reply = json_pack("{sbss}", "ok", false, "error", code);
		put_text(reply, "message", message);
		print_json(reply);
		json_decref(reply);
	}
	return EXIT_FAILURE;
}

void invocation_add_settings(const struct invocation *call, json_t *request, const char *text)
{
	json_error_t problem;
	if (!text)
		return;
	json_t *settings = json_loads(text, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
	if (!json_is_object(settings)) {
		invocation_fail(call, "invalid_request",
				"--settings: %s; give JSON such as '{\"encrypt\":false}'",
				settings ? "is no object" : problem.text);
		exit(EXIT_USAGE);
	}
	json_object_update_new(request, settings);
}
