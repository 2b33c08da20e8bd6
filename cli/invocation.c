/* What every subcommand shares: its --json flag, its settings and its way to fail. */
#include <stdarg.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/dev/settings.h"
#include "cli/output.h"
#include "common/text.h"

void invocation_parse(struct invocation *call, const struct flag *flags)
{
	subcommand_parse(call,
			 FLAG_LIST({"json", NULL, "Print JSON, for scripts", .on = &call->json}),
			 flags);
}

static const char *settings_path(const struct invocation *call)
{
	static struct dev_path of_dev;
	if (call->arguments.config || config_is_installed() || !dev_folder_holder())
		return call->arguments.config;
	of_dev = dev_settings_path();
	return of_dev.text;
}

const struct config *invocation_config(const struct invocation *call)
{
	static struct config config;
	struct error error;
	if (!config_load(&config, settings_path(call), CONFIG_FOR_CLI, &error))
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

	fprintf(stderr, "%s: %s\n", call->name, text_escape(shown, sizeof shown, message));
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
