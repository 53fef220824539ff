// Code outside a level's loop runs once, and every member sees what it computed.
// env: GANTRY_SIM_SEED=3
#include <assert.h>
#include <stdlib.h>

enum { GANGS = 3, WORKERS = 5, LANES = 45 };

static int next(int *counter) { return ++*counter; }

static void effects_and_results(void) {
  int calls[GANGS] = {0}, tickets[GANGS][WORKERS] = {0}, seen[GANGS][WORKERS][LANES];
#pragma acc parallel loop gang num_workers(3) copy(calls, tickets) copyout(seen)
  for (int g = 0; g < GANGS; g++) {
    int base = 100 * next(&calls[g]);
#pragma acc loop worker
    for (int w = 0; w < WORKERS; w++) {
      double ticket = next(&tickets[g][w]) + 0.5;
      _Bool is_odd = next(&tickets[g][w]) % 2 != w % 2;
#pragma acc loop vector
      for (int v = 0; v < LANES; v++) seen[g][w][v] = base + 2 * ticket + is_odd + v;
    }
    calls[g] += seen[g][WORKERS - 1][LANES - 1];
  }
  for (int g = 0; g < GANGS; g++) {
    assert(calls[g] == 1 + 103 + LANES - 1);
    for (int w = 0; w < WORKERS; w++)
      for (int v = 0; v < LANES; v++) assert(tickets[g][w] == 2 && seen[g][w][v] == 103 + w % 2 + v);
  }
}

// Every lane must have read the pivot before one of them overwrites it.
static void pivot(void) {
  int rows[WORKERS][LANES];
  for (int w = 0; w < WORKERS; w++)
    for (int v = 0; v < LANES; v++) rows[w][v] = (w + 2) * (v + 1);
#pragma acc parallel loop gang copy(rows)
  for (int w = 0; w < WORKERS; w++) {
    int first = rows[w][0];
#pragma acc loop vector
    for (int v = 0; v < LANES; v++) rows[w][v] /= first;
  }
#pragma acc parallel loop worker copy(rows)
  for (int w = 0; w < WORKERS; w++) {
    int last = rows[w][LANES - 1];
#pragma acc loop vector
    for (int v = 0; v < LANES; v++) rows[w][v] -= last;
  }
  for (int w = 0; w < WORKERS; w++)
    for (int v = 0; v < LANES; v++) assert(rows[w][v] == v + 1 - LANES);
}

static void jumps(void) {
  int rounds[WORKERS] = {0}, cells[WORKERS][LANES] = {0};
#pragma acc parallel loop worker num_workers(2) copy(rounds, cells)
  for (int w = 0; w < WORKERS; w++) {
  again:
    if (rounds[w]++ == w) continue;
    for (;;) {
#pragma acc loop vector
      for (int v = 0; v < LANES; v++) cells[w][v]++;
      if (cells[w][LANES - 1] % 2 == 0) break;
    }
    goto again;
  }
  for (int w = 0; w < WORKERS; w++) assert(rounds[w] == w + 1 && cells[w][7] == 2 * w);
}

// The gang's iterations are independent, but each reuses the buffer.
static void heap_of_a_gang(void) {
  int reversed[8][LANES];
#pragma acc parallel num_gangs(2) copyout(reversed)
  {
    int *buffer = malloc(LANES * sizeof *buffer);
#pragma acc loop gang
    for (int g = 0; g < 8; g++) {
#pragma acc loop vector
      for (int v = 0; v < LANES; v++) buffer[v] = g + v;
#pragma acc loop vector
      for (int v = 0; v < LANES; v++) reversed[g][v] = buffer[LANES - 1 - v];
    }
    free(buffer);
  }
  for (int g = 0; g < 8; g++)
    for (int v = 0; v < LANES; v++) assert(reversed[g][v] == g + LANES - 1 - v);
}

int main(void) {
  effects_and_results();
  pivot();
  jumps();
  heap_of_a_gang();
}
