/* embed.h: makes a file of this folder a string in the executable. report.mk must list it. */
#ifndef GILROY_REPORT_EMBED_H
#define GILROY_REPORT_EMBED_H

#define EMBED(name, file)                                                                                    \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"harness/report/" file "\"\n.byte 0\n.popsection");   \
    extern const char(name)[] __attribute__((visibility("hidden")))

#endif
