/* A trivial bot: it plays the first legal move, but resigns before it would only shuffle columns. */
#include <stdio.h>
#include <string.h>

int main(void) {
    static char line[1 << 16];
    while (fgets(line, sizeof line, stdin)) {
        char *move = strstr(line, " legal=") + 7;
        if (*move == '-') continue;
        move[strcspn(move, ",\n")] = 0;
        puts(*move == 'w' || *move == 'd' || strchr(move, 'f') ? move : "resign");
        fflush(stdout);
    }
}
