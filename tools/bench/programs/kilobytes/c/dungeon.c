// A dungeon crawl after Rogue, by Michael Toy, Glenn Wichman and Ken Arnold, with lines of sight by Jack Bresenham's
// algorithm. The pad walks and fights, A waits or takes the stairs, B drinks a potion and X reads a scroll.
#include <stdarg.h>

#include "env.h"

enum { WIDTH = 40, HEIGHT = 24, SIGHT = 6, FAR = 255, LOG_LINES = 3, LAST_FLOOR = 8 };

typedef enum { ROCK, FLOOR, STAIRS, GOLD, POTION, SCROLL, WEAPON, ARMOUR, CROWN } Tile;

typedef struct {
    const char *name;
    char glyph;
    uint8_t color, health, attack, defence;
    enum { PLAIN, ERRATIC, THIEF, SLOW, HEALING } habit;
} Species;

typedef struct {
    const Species *species;
    int x, y, health, attack, defence;
    bool awake;
} Creature;

static const Species HERO = {"you", '@', 191, 20, 4, 1, PLAIN};
static const Species BESTIARY[] = {
    {"rat", 'r', 89, 4, 2, 0, PLAIN},        {"bat", 'b', 43, 3, 3, 0, ERRATIC},
    {"goblin", 'g', 139, 7, 4, 1, PLAIN},    {"imp", 'i', 59, 6, 2, 1, THIEF},
    {"mummy", 'M', 109, 16, 7, 1, SLOW},     {"wolf", 'w', 186, 11, 6, 1, PLAIN},
    {"spectre", 'S', 173, 12, 8, 3, ERRATIC}, {"troll", 'T', 122, 22, 9, 2, HEALING},
    {"golem", 'G', 92, 30, 13, 4, SLOW},     {"dragon", 'D', 74, 36, 14, 4, PLAIN},
};
static const int8_t STEPS[4][2] = {{0, -1}, {0, 1}, {-1, 0}, {1, 0}};

static uint8_t map[HEIGHT][WIDTH], seen[HEIGHT][WIDTH], distance[HEIGHT][WIDTH];
static Creature hero, monsters[16];
static int depth, turn, gold, potions, scrolls, experience, rank, full_health, held_frames;
static bool won;
static char messages[LOG_LINES][WIDTH];
static int newest;

static int roll(int sides) {
    return random32() % sides;
}

static int magnitude(int x) {
    return x < 0 ? -x : x;
}

static char *put_number(char *out, unsigned number) {
    if (number >= 10) out = put_number(out, number / 10);
    *out = '0' + number % 10;
    return out + 1;
}

// Knows %s and %d. The result must fit in a line of the screen.
static void format(char *out, const char *pattern, va_list arguments) {
    for (; *pattern; pattern++) {
        if (*pattern != '%') *out++ = *pattern;
        else if (*++pattern == 'd') out = put_number(out, va_arg(arguments, int));
        else
            for (const char *text = va_arg(arguments, const char *); *text;) *out++ = *text++;
    }
    *out = 0;
}

static void say(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    newest = (newest + 1) % LOG_LINES;
    format(messages[newest], pattern, arguments);
    va_end(arguments);
}

static void print_line(int row, int color, const char *pattern, ...) {
    char text[WIDTH * 2];
    va_list arguments;
    va_start(arguments, pattern);
    format(text, pattern, arguments);
    va_end(arguments);
    setCursorPosition(0, row);
    setTextColor(color);
    printString(text);
}

static Creature *creature_at(int x, int y) {
    for (Creature *m = monsters; m < monsters + COUNT(monsters); m++)
        if (m->health > 0 && m->x == x && m->y == y) return m;
    return hero.x == x && hero.y == y ? &hero : 0;
}

static void find_free_floor(int *out_x, int *out_y) {
    int x, y;
    do {
        x = roll(WIDTH);
        y = roll(HEIGHT);
    } while (map[y][x] != FLOOR || creature_at(x, y));
    *out_x = x;
    *out_y = y;
}

static void scatter(Tile tile, int count) {
    for (int x, y; count > 0; count--) {
        find_free_floor(&x, &y);
        map[y][x] = tile;
    }
}

static void create(Creature *c, const Species *species) {
    c->species = species;
    c->health = species->health;
    c->attack = species->attack;
    c->defence = species->defence;
    c->awake = false;
}

static void dig_corridor(int x, int y, int to_x, int to_y) {
    while (x != to_x || y != to_y) {
        if (x != to_x) x += x < to_x ? 1 : -1;
        else y += y < to_y ? 1 : -1;
        map[y][x] = FLOOR;
    }
}

// One room in each ninth of the map, joined to the room on its left or the one above.
static void descend(void) {
    struct {
        int x, y;
    } centres[9];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) map[y][x] = seen[y][x] = 0;
    for (int room = 0; room < 9; room++) {
        int width = 5 + roll(7), height = 3 + roll(4);
        int left = room % 3 * 13 + 1 + roll(12 - width), top = room / 3 * 8 + 1 + roll(7 - height);
        for (int y = top; y < top + height; y++)
            for (int x = left; x < left + width; x++) map[y][x] = FLOOR;
        centres[room].x = left + width / 2;
        centres[room].y = top + height / 2;
        if (room == 0) continue;
        int other = room < 3 || (room % 3 && roll(2)) ? room - 1 : room - 3;
        dig_corridor(centres[room].x, centres[room].y, centres[other].x, centres[other].y);
    }
    depth++;
    find_free_floor(&hero.x, &hero.y);
    for (int i = 0; i < COUNT(monsters); i++) {
        create(&monsters[i], &BESTIARY[depth / 2 + roll(depth / 2 + 3) - (depth > 1)]);
        find_free_floor(&monsters[i].x, &monsters[i].y);
        if (i > 5 + depth) monsters[i].health = 0;
    }
    scatter(depth == LAST_FLOOR ? CROWN : STAIRS, 1);
    scatter(GOLD, 4);
    scatter(POTION, 1 + roll(2));
    scatter(SCROLL, roll(3));
    scatter(roll(2) ? WEAPON : ARMOUR, 1);
    say("You reach floor %d of %d.", depth, LAST_FLOOR);
}

EXPORT(start) void new_game(void) {
    depth = gold = experience = won = 0;
    potions = scrolls = rank = 1;
    create(&hero, &HERO);
    full_health = hero.health;
    say("The crown lies far below. Find it!");
    descend();
}

static bool in_sight(int to_x, int to_y) {
    int x = hero.x, y = hero.y, dx = magnitude(to_x - x), dy = magnitude(to_y - y), error = dx - dy;
    if (dx * dx + dy * dy > SIGHT * SIGHT) return false;
    while (x != to_x || y != to_y) {
        if (map[y][x] == ROCK) return false;
        int twice = 2 * error;
        if (twice > -dy) {
            error -= dy;
            x += hero.x < to_x ? 1 : -1;
        }
        if (twice < dx) {
            error += dx;
            y += hero.y < to_y ? 1 : -1;
        }
    }
    return true;
}

// A breadth-first search from the hero, which the monsters follow downhill.
static void measure_distances(void) {
    uint16_t queue[WIDTH * HEIGHT];
    int head = 0, tail = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) distance[y][x] = FAR;
    distance[hero.y][hero.x] = 0;
    queue[tail++] = hero.y * WIDTH + hero.x;
    for (; head < tail; head++) {
        int x = queue[head] % WIDTH, y = queue[head] / WIDTH;
        for (int i = 0; i < 4 && distance[y][x] < 30; i++) {
            int next_x = x + STEPS[i][0], next_y = y + STEPS[i][1];
            if (map[next_y][next_x] == ROCK || distance[next_y][next_x] != FAR) continue;
            distance[next_y][next_x] = distance[y][x] + 1;
            queue[tail++] = next_y * WIDTH + next_x;
        }
    }
}

static int blow(const Creature *attacker, Creature *victim) {
    int damage = 1 + roll(attacker->attack) - roll(victim->defence + 1);
    if (damage < 0) damage = 0;
    victim->health -= damage < victim->health ? damage : victim->health;
    playNote(victim == &hero, 128 + 50 - damage);
    return damage;
}

static void hero_attacks(Creature *m) {
    int damage = blow(&hero, m);
    if (m->health > 0) {
        say(damage ? "You hit the %s for %d." : "You miss the %s.", m->species->name, damage);
        return;
    }
    say("You slay the %s.", m->species->name);
    experience += m->species->health;
    if (experience >= rank * rank * 12) {
        hero.attack++;
        hero.health = full_health += 5;
        say("You rise to rank %d!", ++rank);
    }
}

static void monster_attacks(Creature *m) {
    if (m->species->habit == THIEF && gold > 1) {
        say("The %s vanishes with %d gold!", m->species->name, gold / 2);
        gold -= gold / 2;
        find_free_floor(&m->x, &m->y);
        m->awake = false;
        return;
    }
    int damage = blow(m, &hero);
    say(damage ? "The %s hits you for %d." : "The %s misses.", m->species->name, damage);
    if (hero.health == 0) say("You die. Press Y to try again.");
}

static void monster_acts(Creature *m) {
    m->awake |= in_sight(m->x, m->y) && roll(3);
    if (!m->awake || (m->species->habit == SLOW && turn % 2)) return;
    if (m->species->habit == HEALING && m->health < m->species->health) m->health++;
    bool wanders = m->species->habit == ERRATIC && roll(2);
    for (int i = 0, first = roll(4); i < 4; i++) {
        int x = m->x + STEPS[(first + i) % 4][0], y = m->y + STEPS[(first + i) % 4][1];
        if (map[y][x] == ROCK || (!wanders && distance[y][x] >= distance[m->y][m->x])) continue;
        Creature *other = creature_at(x, y);
        if (other == &hero) {
            monster_attacks(m);
            return;
        }
        if (!other) {
            m->x = x;
            m->y = y;
            return;
        }
    }
}

static void pick_up(uint8_t *tile) {
    switch (*tile) {
    case GOLD: say("You now have %d gold.", gold += 5 + roll(10 * depth)); break;
    case POTION: potions++; say("A potion of healing. B drinks it."); break;
    case SCROLL: scrolls++; say("A scroll of lightning. X reads it."); break;
    case WEAPON: hero.attack += 2; say("You find a keener blade."); break;
    case ARMOUR: hero.defence++; say("You put on thicker armour."); break;
    case CROWN: won = true; say("The crown is yours! Y starts anew."); break;
    default: return;
    }
    *tile = FLOOR;
    playNote(2, 128 + 81);
}

// Returns whether the hero has spent a turn.
static bool hero_acts(void) {
    for (int i = UP; i <= RIGHT; i++) {
        if (!isButtonPressed(i)) continue;
        held_frames = just_pressed(i) ? 0 : held_frames + 1;
        int x = hero.x + STEPS[i][0], y = hero.y + STEPS[i][1];
        if (held_frames % 9 || map[y][x] == ROCK) return false;
        Creature *monster = creature_at(x, y);
        if (monster) {
            hero_attacks(monster);
        } else {
            hero.x = x;
            hero.y = y;
            pick_up(&map[y][x]);
        }
        return true;
    }
    if (just_pressed(BUTTON_B) && potions) {
        potions--;
        hero.health = full_health;
        say("Your wounds close.");
        return true;
    }
    if (just_pressed(BUTTON_X) && scrolls) {
        scrolls--;
        say("Lightning fills the room.");
        for (Creature *m = monsters; m < monsters + COUNT(monsters); m++)
            for (int bolt = 0; bolt < 3 && m->health > 0 && in_sight(m->x, m->y); bolt++) hero_attacks(m);
        return true;
    }
    if (!just_pressed(BUTTON_A)) return false;
    if (map[hero.y][hero.x] == STAIRS) descend();
    return true;
}

static void draw(void) {
    static const uint8_t TILE_COLORS[] = {104, 185, 191, 110, 60, 174, 189, 28, 111};
    cls(176);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            bool lit = in_sight(x, y);
            if (!(seen[y][x] |= lit)) continue;
            const Creature *c = lit ? creature_at(x, y) : 0;
            setCursorPosition(x, y + 2);
            setBackgroundColor(!lit ? 176 : map[y][x] == ROCK ? 100 : 97);
            setTextColor(c ? c->species->color : lit ? TILE_COLORS[map[y][x]] : 21);
            printChar(c ? c->species->glyph : "#.>$!?)[*"[map[y][x]]);
        }
    }
    setBackgroundColor(176);
    print_line(0, 189, "HP %d/%d  Attack %d  Armour %d", hero.health, full_health, hero.attack, hero.defence);
    print_line(1, 109, "Gold %d  Potions %d  Scrolls %d", gold, potions, scrolls);
    for (int age = 0; age < LOG_LINES; age++)
        print_line(29 - age, 191 - age * 4, "%s", messages[(newest + LOG_LINES - age) % LOG_LINES]);
}

EXPORT(upd) void upd(void) {
    poll_pad();
    if (hero.health == 0 || won) {
        if (just_pressed(BUTTON_Y)) new_game();
    } else if (hero_acts() && !won) {
        if (++turn % 12 == 0 && hero.health < full_health) hero.health++;
        measure_distances();
        for (Creature *m = monsters; m < monsters + COUNT(monsters) && hero.health > 0; m++)
            if (m->health > 0) monster_acts(m);
    }
    draw();
}
