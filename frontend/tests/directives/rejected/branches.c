// Jumps into and out of structured blocks.
int run(int n) {
#pragma omp parallel
  if (n) return 1; // error: `return` cannot leave
  while (n) {
#pragma omp critical
    continue; // error: `continue` cannot leave
  }
  switch (n) { // error: `switch` cannot enter
#pragma omp single
    {
    case 1:;
    }
  }
#pragma omp for collapse(2)
  for (int i = 0; i < n; i++) {
    if (i) continue; // error: inner
    for (int j = 0; j < n; j++) {
      if (j) continue;
      if (j > 1) goto next;
      while (j) break;
    next:;
    }
  }
#pragma omp sections
  {
    goto other; // error: `goto` cannot leave
#pragma omp section
  other:;
  }
  return 0;
}
