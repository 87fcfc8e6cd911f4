/* Copies a file in capitals: upper [INPUT OUTPUT]. */

#include <stdio.h>

int main(int argc, char **argv) {
    static char buffer[1 << 16];
    FILE *from = argc == 3 ? fopen(argv[1], "rb") : stdin;
    FILE *to = argc == 3 ? fopen(argv[2], "wb") : stdout;
    if (!from || !to) {
        perror("upper");
        return 1;
    }
    for (size_t count; (count = fread(buffer, 1, sizeof buffer, from)) > 0;) {
        for (size_t index = 0; index < count; index++) {
            if (buffer[index] >= 'a' && buffer[index] <= 'z') buffer[index] -= 'a' - 'A';
        }
        if (fwrite(buffer, 1, count, to) != count) return 1;
    }
    return ferror(from) || fclose(to) != 0;
}
