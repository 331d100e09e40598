/* A point of a sweep. It logs each start, and reports its argument's square. */
#include <ape/ape.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  FILE* log = fopen("starts.log", "a");
  if (log == NULL) return 2;
  fprintf(log, "%s %d %d\n", argv[1], getpid(), getppid());
  fclose(log);
  if (strcmp(argv[1], "crash") == 0) raise(SIGKILL);
  if (strcmp(argv[1], "fail") == 0) return 7;
  while (strcmp(argv[1], "3") == 0 && access("hold", F_OK) == 0) continue;
  const double number = strtod(argv[1], NULL);
  ape_metric("square", number * number);
  return 0;
}
