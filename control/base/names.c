#include "control/base/names.h"

#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

#include "common/text.h"

char *name_fold(const char *name)
{
	char *folded = (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)name);
	if (!folded)
		return NULL;
	char *end = folded;
	for (const char *at = folded; *at; at++) {
		/* Turkish pairs I with ı and İ with i, so all four must be one letter. */
		if (text_starts_with(at, "\u0131")) {
			*end++ = 'i';
			at++;
		} else if (end > folded && end[-1] == 'i' && text_starts_with(at, "\u0307")) {
			at++;
		} else if (end > folded || !isspace((unsigned char)*at)) {
			*end++ = *at;
		}
	}
	while (end > folded && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
	return folded;
}
