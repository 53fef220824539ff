// Integer division by zero raises SIGFPE, whatever the type.
#include "check.h"
#include <setjmp.h>
#include <signal.h>

static sigjmp_buf resume;
static volatile int caught, zero, result;

static void handle(int number) {
    caught += number == SIGFPE;
    siglongjmp(resume, 1);
}

int main(void) {
    sigaction(SIGFPE, &(struct sigaction){.sa_handler = handle}, 0);
    if (!sigsetjmp(resume, 1)) result = 7 / zero;
    if (!sigsetjmp(resume, 1)) result = 7L / zero;
    if (!sigsetjmp(resume, 1)) result = 7u / zero;
    if (!sigsetjmp(resume, 1)) result = 7 % zero;
    CHECK(caught == 4);
}
