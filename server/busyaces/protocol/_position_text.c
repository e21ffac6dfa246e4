/* A position's fields as text or JSON. position_text.py is its twin, and describes the arguments.
 *
 * It reads only a game's own piles, never anything that a client sent. It checks them all the same,
 * so that no argument can make it read or write outside its arrays.
 */
#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <string.h>

enum { COLUMNS = 12, FOUNDATIONS = 8, KING = 13, DECK_SIZE = 104 };
/* A column may hold 13 cards, so there are at most 12 * 11 * 13 runs of 11 characters. */
enum { MAX_TEXT = 24 * 1024 };

typedef struct {
    int is_soft, is_playing, stock, waste_size;
    int waste[DECK_SIZE], wanted[FOUNDATIONS], tops[COLUMNS + 1], bottoms[COLUMNS + 1];
} Position;

typedef struct {
    char *end;
    int is_json;
} Text;

static int rank_of(int card) { return card & 15; }

static int is_card(int card) { return rank_of(card) >= 1 && rank_of(card) <= KING; }

/* Gives the number of items, or -1 unless this is a list of at most so many numbers below 64. */
static int read_cards(PyObject *list, int *cards, int most) {
    Py_ssize_t size = PyList_Check(list) ? PyList_Size(list) : -1;
    if (size > most) return -1;
    for (Py_ssize_t i = 0; i < size; i++) {
        PyObject *item = PyList_GetItem(list, i);
        long card = PyLong_CheckExact(item) ? PyLong_AsLong(item) : -1;
        if (card < 0 || card > 63) return -1;
        cards[i] = (int)card;
    }
    return (int)size;
}

static int read_position(PyObject *const *args, Position *p) {
    long stock = PyLong_CheckExact(args[2]) ? PyLong_AsLong(args[2]) : -1;
    if (stock < 0 || stock > DECK_SIZE) return 0;
    p->is_soft = args[0] == Py_True;
    p->is_playing = args[1] == Py_True;
    p->stock = (int)stock;
    if ((p->waste_size = read_cards(args[3], p->waste, DECK_SIZE)) < 0) return 0;
    for (int i = 0; i < p->waste_size; i++)
        if (!is_card(p->waste[i])) return 0;
    if (!PyByteArray_Check(args[4]) || PyByteArray_Size(args[4]) != FOUNDATIONS) return 0;
    const unsigned char *wanted = (const unsigned char *)PyByteArray_AsString(args[4]);
    for (int i = 0; i < FOUNDATIONS; i++) {
        p->wanted[i] = wanted[i];
        if (wanted[i] > 63 || !(is_card(wanted[i]) || rank_of(wanted[i]) == KING + 1)) return 0;
    }
    if (read_cards(args[5], p->tops, COLUMNS + 1) != COLUMNS + 1) return 0;
    if (read_cards(args[6], p->bottoms, COLUMNS + 1) != COLUMNS + 1) return 0;
    for (int column = 1; column <= COLUMNS; column++) {
        int top = p->tops[column], bottom = p->bottoms[column];
        int is_run = is_card(top) && is_card(bottom) && top <= bottom && top >> 4 == bottom >> 4;
        if (!is_run && (top || bottom)) return 0;
    }
    return 1;
}

static inline void put(Text *t, const char *words) {
    size_t size = strlen(words);
    memcpy(t->end, words, size);
    t->end += size;
}

static inline void put_either(Text *t, const char *text, const char *json) {
    if (t->is_json) put(t, json);
    else put(t, text);
}

static void put_number(Text *t, int number) {
    if (number >= 100) *t->end++ = (char)('0' + number / 100);
    if (number >= 10) *t->end++ = (char)('0' + number / 10 % 10);
    *t->end++ = (char)('0' + number % 10);
}

/* This and the next end with a comma, which `end_list` takes back after the last item. */
static void put_card(Text *t, int card) {
    put_either(t, "", "\"");
    *t->end++ = "-A23456789TJQK--"[rank_of(card)];
    *t->end++ = "CDHS"[card >> 4];
    put_either(t, ",", "\",");
}

/* Source 0 is the waste, and target 0 a foundation. */
static void put_move(Text *t, int source, int target, int count) {
    put_either(t, "", "\"");
    if (source) put_number(t, source);
    else put(t, "w");
    put(t, "-");
    if (target) put_number(t, target);
    else put(t, "f");
    if (count > 1) {
        put(t, "x");
        put_number(t, count);
    }
    put_either(t, ",", "\",");
}

static void end_list(Text *t) {
    if (t->end[-1] == ',') t->end--;
    else put_either(t, "-", "");
    put_either(t, "", "]");
}

static void put_legal(Text *t, const Position *p) {
    const int *tops = p->tops;
    int turned = p->waste_size ? p->waste[p->waste_size - 1] : 0;
    unsigned long long wanted = 0;
    for (int i = 0; i < FOUNDATIONS; i++) wanted |= 1ULL << p->wanted[i];
    for (int source = 0; source <= COLUMNS; source++)
        if (wanted >> (source ? tops[source] : turned) & 1) put_move(t, source, 0, 1);
    for (int target = 1; turned && target <= COLUMNS; target++)
        if (!tops[target] || tops[target] == turned + 1) put_move(t, 0, target, 1);
    if (p->stock) put_either(t, "d,", "\"d\",");
    for (int source = 1; source <= COLUMNS; source++) {
        if (!tops[source]) continue;
        int longest = p->is_soft ? p->bottoms[source] - tops[source] + 1 : 1;
        for (int target = 1; target <= COLUMNS; target++) {
            int fitting = tops[target] - tops[source];
            if (!tops[target])
                for (int count = 1; count <= longest; count++) put_move(t, source, target, count);
            else if (fitting >= 1 && fitting <= longest)
                put_move(t, source, target, fitting);
        }
    }
}

static void put_position(Text *t, const Position *p) {
    put_either(t, " stock=", ",\"stock\":");
    put_number(t, p->stock);
    put_either(t, " waste=", ",\"waste\":[");
    for (int i = 0; i < p->waste_size; i++) put_card(t, p->waste[i]);
    end_list(t);
    put_either(t, " foundations=", ",\"foundations\":[");
    for (int i = 0; i < FOUNDATIONS; i++) {
        if (rank_of(p->wanted[i]) > 1) put_card(t, p->wanted[i] - 1);
        else put_either(t, "-,", "null,");
    }
    end_list(t);
    put_either(t, " tableau=", ",\"tableau\":[");
    for (int column = 1; column <= COLUMNS; column++) {
        put_either(t, "", "[");
        for (int card = p->bottoms[column]; card && card >= p->tops[column]; card--)
            put_card(t, card);
        end_list(t);
        if (column < COLUMNS) put_either(t, "/", ",");
    }
    put_either(t, " legal=", "],\"legal\":[");
    if (p->is_playing) put_legal(t, p);
    end_list(t);
}

static PyObject *fields(PyObject *const *args, Py_ssize_t count, int is_json) {
    Position position;
    char buffer[MAX_TEXT];
    Text text = {buffer, is_json};
    if (count != 7 || !read_position(args, &position)) {
        PyErr_SetString(PyExc_ValueError, "these are not the piles of a game");
        return NULL;
    }
    put_position(&text, &position);
    return PyUnicode_DecodeASCII(buffer, text.end - buffer, NULL);
}

static PyObject *as_text(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    return fields(args, count, 0);
}

static PyObject *as_json(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    return fields(args, count, 1);
}

static PyMethodDef functions[] = {
    {"as_text", (PyCFunction)(void (*)(void))as_text, METH_FASTCALL, NULL},
    {"as_json", (PyCFunction)(void (*)(void))as_json, METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_position_text", .m_methods = functions};

PyMODINIT_FUNC PyInit__position_text(void) { return PyModuleDef_Init(&module); }
