// Falling blocks, after Alexey Pajitnov's Tetris. Left and right move, down hurries, A turns and B drops.
#include "env.h"

enum { COLUMNS = 10, ROWS = 20, CELL = 11, WELL_X = 105, WELL_Y = 10 };

typedef struct {
    int kind, x, y, turns;
} Piece;

// Each shape lies in a square of `size` cells and turns within it. A hexadecimal digit is a row, the top one last.
static const struct {
    uint16_t cells;
    uint8_t size;
} SHAPES[] = {{0xf0, 4}, {0x33, 2}, {0x72, 3}, {0x36, 3}, {0x63, 3}, {0x71, 3}, {0x74, 3}};

static uint8_t well[ROWS][COLUMNS];
static Piece piece;
static int next_kind, score, lines, fall_timer, slide_timer;
static bool playing;

static int color_of(int kind) {
    return 10 + kind * 3 / 2 * 16;
}

static bool covers(const Piece *p, int x, int y) {
    int size = SHAPES[p->kind].size;
    if (x >= size || y >= size) return false;
    for (int turn = 0; turn < p->turns % 4; turn++) {
        int old_x = x;
        x = y;
        y = size - 1 - old_x;
    }
    return SHAPES[p->kind].cells >> (y * 4 + x) & 1;
}

static bool try_move(int dx, int dy, int turns) {
    Piece moved = {piece.kind, piece.x + dx, piece.y + dy, piece.turns + turns};
    for (int i = 0; i < 16; i++) {
        int x = moved.x + i % 4, y = moved.y + i / 4;
        if (covers(&moved, i % 4, i / 4) && (x < 0 || x >= COLUMNS || y >= ROWS || well[y][x])) return false;
    }
    piece = moved;
    return true;
}

static void spawn(void) {
    piece = (Piece){next_kind, 3, 0, 0};
    next_kind = random32() % COUNT(SHAPES);
    playing = try_move(0, 0, 0);
}

static void remove_row(int row) {
    for (int y = row; y >= 0; y--)
        for (int x = 0; x < COLUMNS; x++) well[y][x] = y ? well[y - 1][x] : 0;
}

static void land(void) {
    for (int i = 0; i < 16; i++)
        if (covers(&piece, i % 4, i / 4)) well[piece.y + i / 4][piece.x + i % 4] = color_of(piece.kind);
    int cleared = 0;
    for (int y = 0; y < ROWS; y++) {
        int filled = 0;
        while (filled < COLUMNS && well[y][filled]) filled++;
        if (filled == COLUMNS) {
            remove_row(y);
            cleared++;
        }
    }
    lines += cleared;
    score += 4 + cleared * cleared * 100;
    playNote(0, 128 + 40 + cleared * 12);
    spawn();
}

EXPORT(start) void new_game(void) {
    for (int y = 0; y < ROWS; y++) remove_row(y);
    score = lines = 0;
    spawn();
}

static void play(void) {
    int dx = isButtonPressed(RIGHT) - isButtonPressed(LEFT);
    slide_timer = dx ? slide_timer + 1 : 0;
    if (slide_timer == 1 || (slide_timer > 10 && slide_timer % 3 == 0)) try_move(dx, 0, 0);
    if (just_pressed(BUTTON_A) && !try_move(0, 0, 1) && !try_move(1, 0, 1)) try_move(-1, 0, 1);
    if (just_pressed(BUTTON_B))
        while (try_move(0, 1, 0)) score++;
    fall_timer += isButtonPressed(DOWN) ? 60 : 4 + lines / 5;
    if (fall_timer >= 120) {
        fall_timer = 0;
        if (!try_move(0, 1, 0)) land();
    }
}

static void draw_cell(int x, int y, int color) {
    rectangle(WELL_X + x * CELL, WELL_Y + y * CELL, CELL, CELL, color);
    rectangleOutline(WELL_X + x * CELL, WELL_Y + y * CELL, CELL, CELL, color - 2);
}

static void draw_piece(const Piece *p) {
    for (int i = 0; i < 16; i++)
        if (covers(p, i % 4, i / 4)) draw_cell(p->x + i % 4, p->y + i / 4, color_of(p->kind));
}

static void draw_counter(int row, const char *name, int value) {
    setCursorPosition(2, row);
    printString(name);
    setCursorPosition(2, row + 1);
    printInt(value);
}

EXPORT(upd) void upd(void) {
    poll_pad();
    if (playing) play();
    else if (just_pressed(BUTTON_A)) new_game();

    cls(0);
    for (int y = 0; y < ROWS; y++)
        for (int x = 0; x < COLUMNS; x++) draw_cell(x, y, well[y][x] ? well[y][x] : 179);
    draw_piece(&piece);
    draw_piece(&(Piece){next_kind, COLUMNS + 2, 1, 0});
    draw_counter(3, "SCORE", score);
    draw_counter(7, "LINES", lines);
    if (!playing) {
        setCursorPosition(15, 14);
        printString("GAME  OVER");
    }
}
