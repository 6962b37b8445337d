/* html.c: report.html. */
#include <stdlib.h>

#include "report/markup.h"
#include "report/printer.h"
#include "report/report.h"

void html_print(FILE *out, const json_t *summary, const char *folder)
{
    struct printer screen;
    printer_to_memory(&screen);
    terminal_run(screen.out, summary, folder);
    char *text = printer_take(&screen);
    fputs("<!doctype html>\n<meta charset=\"utf-8\">\n<title>gilroy</title>\n<pre>", out);
    markup_text(out, text);
    fputs("</pre>\n", out);
    free(text);
}
