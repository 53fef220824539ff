/* Character handling (C17 7.4). */
#ifndef __GANTRY_CTYPE_H
#define __GANTRY_CTYPE_H

int isalnum(int);
int isalpha(int);
int isblank(int);
int iscntrl(int);
int isdigit(int);
int isgraph(int);
int islower(int);
int isprint(int);
int ispunct(int);
int isspace(int);
int isupper(int);
int isxdigit(int);
int tolower(int);
int toupper(int);

/* The current locale has a table with one bit for each class. */
const unsigned short **__ctype_b_loc(void);
#define __gantry_in_class(__c, __bit) ((*__ctype_b_loc())[(int)(__c)] & (unsigned short)__bit)
#define isalnum(__c) __gantry_in_class(__c, 0x0008)
#define isalpha(__c) __gantry_in_class(__c, 0x0400)
#define isblank(__c) __gantry_in_class(__c, 0x0001)
#define iscntrl(__c) __gantry_in_class(__c, 0x0002)
#define isdigit(__c) __gantry_in_class(__c, 0x0800)
#define isgraph(__c) __gantry_in_class(__c, 0x8000)
#define islower(__c) __gantry_in_class(__c, 0x0200)
#define isprint(__c) __gantry_in_class(__c, 0x4000)
#define ispunct(__c) __gantry_in_class(__c, 0x0004)
#define isspace(__c) __gantry_in_class(__c, 0x2000)
#define isupper(__c) __gantry_in_class(__c, 0x0100)
#define isxdigit(__c) __gantry_in_class(__c, 0x1000)

#endif
