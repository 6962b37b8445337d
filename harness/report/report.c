#include "report/report.h"

#include "report/html.h"
#include "report/junit.h"
#include "util/files.h"

bool report_write_files(const struct summary *summary, const char *folder, struct error *err)
{
    g_autofree char *junit_path = path_join(folder, JUNIT_FILE), *junit = junit_text(summary, folder);
    g_autofree char *html_path = path_join(folder, HTML_FILE), *html = html_text(summary, folder);
    return file_write(junit_path, junit, strlen(junit), err) &&
           file_write(html_path, html, strlen(html), err);
}

bool report_finish_run(struct run_folder *run, struct error *err)
{
    /* The summary goes last, so that a complete one has its reports, and it is tried even if they failed. */
    run_folder_note_time(run);
    bool reported = report_write_files(run->summary, run->path, err);
    return run_folder_checkpoint(run, err) && reported;
}
