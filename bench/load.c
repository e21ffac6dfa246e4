/* Plays recorded games against busyaces or Redis on loopback, and checks every reply.
 *
 * usage: load aces|redis PORT SCRIPT CONNECTIONS DEPTH SECONDS PACE_MS GREETINGS
 *
 * SCRIPT has a line for each request: the request, a tab, and the reply that busyaces must give, in
 * which * stands for any one value. A request that ends in "game=" gets the id of its game. Redis
 * gets an RPUSH for each, to a list for each game, and must answer with the list's length.
 * GREETINGS has a line for each connection: its first requests, parted by tabs.
 *
 * A script of `new` is played round and round. One of `next` is played from its start, once. Each
 * connection keeps DEPTH requests outstanding or, with a
 * pace, sends one every PACE_MS and is timed from when that was due. Prints one JSON object.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

enum { ID_SIZE = 19, MAX_DEPTH = 64, MAX_LINE = 4096, MAX_MICROS = 10000000, STALL_SECONDS = 30 };

typedef struct { char *request, *reply; int request_size, reply_size, n, moves, names_game; } Step;
typedef struct {
    int fd, next, expected, outstanding, kept, game;
    unsigned sent, received;
    double sent_at[MAX_DEPTH];
    char id[ID_SIZE], partial[MAX_LINE];
} Player;

static Step *steps;
static int step_count, *starts, start_count, is_redis, is_tournament, games;
static unsigned pid, micros[MAX_MICROS + 1];
static long moves, replies;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

static void fail(const char *what, const char *detail, int size) {
    fprintf(stderr, "load: %s %.*s\n", what, size, detail);
    exit(1);
}

static void read_script(const char *path) {
    FILE *file = fopen(path, "r");
    char *line = NULL;
    size_t room = 0;
    if (!file) fail("cannot read", path, 999);
    steps = malloc(sizeof(Step) << 20);
    starts = malloc(sizeof(int) << 20);
    for (int n = 0; step_count < 1 << 20 && getline(&line, &room, file) > 0; n++) {
        char *request = strdup(line), *reply = strchr(request, '\t');
        *reply++ = 0;
        is_tournament |= !strncmp(request, "next ", 5);
        if (!strncmp(request, "ne", 2)) starts[start_count++] = step_count, n = 0;
        int moves = 0, names_game = !!strstr(request, "game=");
        /* Each move of a turn is `d`, or has one dash. */
        for (char *c = request; n && *c; c++) moves += *c == '-' || *c == 'd';
        steps[step_count++] =
            (Step){request, reply, strlen(request), strlen(reply), n, moves, names_game};
    }
}

static void send_requests(Player *p, int count, double at) {
    char out[MAX_DEPTH * 128 + MAX_LINE], *end = out;
    for (; count > 0; count--, p->outstanding++, p->next = (p->next + 1) % step_count) {
        Step *s = &steps[p->next];
        if (!s->n) p->game = games++;
        int id_size = s->names_game ? ID_SIZE : 0;
        if (is_redis)
            end += sprintf(end, "*3\r\n$5\r\nRPUSH\r\n$16\r\n%08x%08x\r\n$%d\r\n", pid, p->game,
                           s->request_size + id_size);
        else if (is_tournament && p->next == step_count - 1)
            fail("the tournament has too few deals", "", 0);
        end = mempcpy(mempcpy(end, s->request, s->request_size), p->id, id_size);
        end = stpcpy(end, is_redis ? "\r\n" : "\n");
        p->sent_at[p->sent++ % MAX_DEPTH] = at;
    }
    if (write(p->fd, out, end - out) != end - out) fail("a write failed", "", 0);
}

static int is_right(Step *s, const char *line, int size) {
    if (is_redis) return line[0] == ':' && atoi(line + 1) == s->n + 1;
    const char *right = s->reply, *end = line + size;
    for (const char *star; (star = strchr(right, '*')); right = star + 1) {
        if (end - line <= star - right || memcmp(line, right, star - right)) return 0;
        line += star - right;
        line += strcspn(line, " ,\"}\n");
    }
    return end - line == s->reply + s->reply_size - right && !memcmp(line, right, end - line);
}

static void receive(Player *p, double from, double until) {
    static char in[1 << 18];
    memcpy(in, p->partial, p->kept);
    int size = read(p->fd, in + p->kept, sizeof in - p->kept);
    if (size <= 0) fail("the server closed a connection", "", 0);
    double at = now();
    char *line = in, *end = in + p->kept + size, *stop;
    for (; (stop = memchr(line, '\n', end - line)); line = stop + 1) {
        Step *s = &steps[p->expected];
        if (!p->outstanding-- || !is_right(s, line, stop + 1 - line))
            fail("wrong reply:", line, stop - line);
        if (is_tournament && !is_redis && !s->n) memcpy(p->id, strstr(line, "\":\"g") + 3, ID_SIZE);
        p->expected = (p->expected + 1) % step_count;
        long took = (at - p->sent_at[p->received++ % MAX_DEPTH]) * 1e6;
        if (at < from || at > until) continue;
        micros[took < MAX_MICROS ? took : MAX_MICROS]++;
        replies++;
        moves += s->moves;
    }
    if ((p->kept = end - line) > MAX_LINE) fail("a reply is too long", "", 0);
    memcpy(p->partial, line, p->kept);
}

static void skip_line(int fd) {
    char line[MAX_LINE];
    for (int size = 0; size <= 0 || line[size - 1] != '\n';)
        if ((size = read(fd, line, sizeof line)) <= 0) fail("no greeting", "", 0);
}

static double quantile_ms(double share) {
    long seen = 0, took = 0;
    while (took < MAX_MICROS && (seen += micros[took]) < share * replies) took++;
    return took / 1e3;
}

int main(int argc, char **argv) {
    if (argc != 9) fail("see the head of load.c for usage", "", 0);
    is_redis = !strcmp(argv[1], "redis");
    int count = atoi(argv[4]), depth = atoi(argv[5]), poller = epoll_create1(0), one = 1;
    double seconds = atof(argv[6]), pace = atof(argv[7]) / 1e3;
    if (depth > MAX_DEPTH || seconds > 3600) fail("too deep or too long", "", 0);
    read_script(argv[3]);
    FILE *greetings = fopen(argv[8], "r");
    if (!greetings) fail("cannot read", argv[8], 999);
    pid = getpid();
    struct sockaddr_in to = {AF_INET, htons(atoi(argv[2])), {htonl(INADDR_LOOPBACK)}, {0}};
    Player *players = calloc(count, sizeof(Player));
    for (Player *p = players; p < players + count; p++) {
        p->fd = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(p->fd, (struct sockaddr *)&to, sizeof to)) fail("cannot connect", "", 0);
        setsockopt(p->fd, IPPROTO_TCP, TCP_NODELAY, &one, sizeof one);
        if (!is_redis) {
            skip_line(p->fd);
            char greeting[MAX_LINE];
            if (!fgets(greeting, sizeof greeting, greetings)) fail("too few greetings", "", 0);
            for (char *request = strtok(greeting, "\t\n"); request; request = strtok(NULL, "\t\n")) {
                dprintf(p->fd, "%s\n", request);
                skip_line(p->fd);
            }
        }
        memset(p->id, 'g', ID_SIZE);
        p->next = p->expected = is_tournament ? 0 : starts[(p - players) % start_count];
        epoll_ctl(poller, EPOLL_CTL_ADD, p->fd, &(struct epoll_event){EPOLLIN, {.ptr = p}});
    }

    double began = now(), from = began + (pace > 0.5 ? 2 * pace : 0.5), until = from + seconds;
    long turn = 0, waiting = 0;
    for (Player *p = players; !pace && p < players + count; p++) send_requests(p, depth, began);
    for (double at = began; at < until || waiting; at = now()) {
        for (double due; pace && (due = began + pace * turn / count) < at && due < until; turn++) {
            Player *p = &players[turn % count];
            if (p->outstanding == MAX_DEPTH) fail("the server fell behind", "", 0);
            send_requests(p, 1, due);
        }
        struct epoll_event ready[256];
        for (int i = epoll_wait(poller, ready, 256, 1) - 1; i >= 0; i--) {
            Player *p = ready[i].data.ptr;
            receive(p, from, pace ? until + STALL_SECONDS : until);
            if (!pace && at < until) send_requests(p, depth - p->outstanding, now());
        }
        if (at > until + STALL_SECONDS) fail("replies are missing", "", 0);
        if (now() < until) continue;
        waiting = 0;
        for (Player *p = players; p < players + count; p++) waiting += p->outstanding;
    }

    struct timespec cpu;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    printf("{\"rate\": %.1f, \"p50\": %.3f, \"p99\": %.3f, \"busy\": %.2f}\n", moves / seconds,
           quantile_ms(0.5), quantile_ms(0.99), (cpu.tv_sec + cpu.tv_nsec / 1e9) / (now() - began));
}
