// A pattern editor in the manner of Karsten Obarski's Ultimate Soundtracker, with a synthesizer of its own: John
// Chowning's frequency modulation, the plucked string of Kevin Karplus and Alex Strong, Hal Chamberlin's filter and
// Manfred Schroeder's reverberator. The pad moves the cursor over the knobs and the notes, A and B raise and lower
// either, X clears a note, and Y mutes the channel.
#include "env.h"

enum { BASS, LEAD, PLUCK, DRUMS, CHANNELS };
enum { KICK = 1, SNARE, HAT };
enum { VOLUME, PAN, TONE, DECAY, SEND, KNOBS };
enum { ROWS = 32, FRAMES_PER_ROW = 7, RATE = 44100, LOWEST = 24, HIGHEST = 96, KNOB_MAX = 16, VISIBLE_ROWS = 17 };

#define TAU 6.2831853f

// The only memory that the sound instance sees. A channel starts a note when its `strikes` changes.
typedef struct {
    uint8_t on, note, strikes, knobs[KNOBS];
} Register;

#define REGISTERS ((volatile Register *)0x50)

// The editor.

static const char *const CHANNEL_NAMES[] = {"BASS", "LEAD", "PLUCK", "DRUMS"};
static const char *const DRUM_NAMES[] = {"", "KCK", "SNR", "HAT"};
static const char *const KNOB_NAMES[] = {"VOL", "PAN", "TONE", "DEC", "SEND"};
static const uint8_t PRESETS[CHANNELS][KNOBS] = {{8, 8, 8, 8, 0}, {6, 5, 8, 8, 9}, {8, 12, 12, 8, 6}, {11, 8, 8, 8, 1}};
static const int8_t TRANSPOSITIONS[] = {0, 0, -4, -2, 0, 3, 5, -2};

static uint8_t pattern[CHANNELS][ROWS] = {
    {38, 0, 0, 38, 0, 0, 50, 0, 38, 0, 41, 0, 0, 43, 45, 0, 38, 0, 0, 38, 0, 0, 50, 0, 48, 0, 45, 0, 43, 0, 41, 36},
    {74, 0, 0, 0, 0, 0, 69, 0, 72, 0, 0, 74, 0, 0, 77, 0, 76, 0, 0, 0, 72, 0, 0, 0, 69, 0, 0, 67, 69, 0, 0, 0},
    {62, 0, 65, 69, 0, 65, 62, 0, 57, 0, 62, 65, 0, 69, 0, 65, 60, 0, 64, 67, 0, 64, 60, 0, 57, 0, 60, 64, 0, 67, 0, 0},
    {1, 0, 3, 0, 2, 0, 3, 3, 1, 0, 1, 0, 2, 0, 3, 0, 1, 0, 3, 0, 2, 0, 3, 1, 0, 3, 1, 0, 2, 0, 2, 2},
};
static int cursor_row; // The knobs are the rows below zero.
static int cursor_channel, frame;
static float meters[CHANNELS];

static void strike(int channel, int note) {
    REGISTERS[channel].note = note;
    REGISTERS[channel].strikes++;
    meters[channel] = REGISTERS[channel].on;
}

static void turn_knob(int knob, int change) {
    int value = REGISTERS[cursor_channel].knobs[knob] + change;
    if (value >= 0 && value <= KNOB_MAX) REGISTERS[cursor_channel].knobs[knob] = value;
}

static void edit_note(int change) {
    uint8_t *cell = &pattern[cursor_channel][cursor_row];
    if (change) {
        if (cursor_channel == DRUMS) *cell = (*cell + change + HAT + 2) % HAT + 1;
        else if (!*cell) *cell = cursor_channel == BASS ? 38 : 62;
        else if (*cell + change >= LOWEST && *cell + change <= HIGHEST) *cell += change;
        strike(cursor_channel, *cell);
    }
    if (just_pressed(BUTTON_X)) *cell = 0;
}

static void edit(void) {
    if (just_pressed(UP)) cursor_row = cursor_row > -KNOBS ? cursor_row - 1 : ROWS - 1;
    if (just_pressed(DOWN)) cursor_row = cursor_row < ROWS - 1 ? cursor_row + 1 : -KNOBS;
    cursor_channel = (cursor_channel + CHANNELS + just_pressed(RIGHT) - just_pressed(LEFT)) % CHANNELS;
    int change = just_pressed(BUTTON_A) - just_pressed(BUTTON_B);
    if (cursor_row < 0) turn_knob(KNOBS + cursor_row, change);
    else edit_note(change);
    if (just_pressed(BUTTON_Y)) REGISTERS[cursor_channel].on ^= 1;
}

static void print_note(int channel, int note) {
    if (!note) {
        printString("...");
    } else if (channel == DRUMS) {
        printString(DRUM_NAMES[note]);
    } else {
        printChar("CCDDEFFGGAAB"[note % 12]);
        printChar("-#-#--#-#-#-"[note % 12]);
        printInt(note / 12 - 1);
    }
}

static void draw_row(int row, int line, bool sounding) {
    int paper = sounding ? 22 : row % 4 ? 176 : 178;
    rectangle(0, line * 8, 320, 8, paper);
    setBackgroundColor(paper);
    setTextColor(184);
    setCursorPosition(1, line);
    printChar("0123456789ABCDEF"[row / 16]);
    printChar("0123456789ABCDEF"[row % 16]);
    for (int channel = 0; channel < CHANNELS; channel++) {
        int note = pattern[channel][row];
        setCursorPosition(6 + channel * 9, line);
        setBackgroundColor(row == cursor_row && channel == cursor_channel ? 70 : paper);
        setTextColor(note && REGISTERS[channel].on ? 61 + channel * 32 : 182);
        print_note(channel, note);
    }
}

static void draw_knobs(void) {
    for (int knob = 0; knob < KNOBS; knob++) {
        setTextColor(184);
        setCursorPosition(1, 4 + knob);
        printString(KNOB_NAMES[knob]);
        for (int channel = 0; channel < CHANNELS; channel++) {
            int x = 48 + channel * 72, y = 33 + knob * 8;
            bool chosen = cursor_row == knob - KNOBS && cursor_channel == channel;
            rectangle(x, y, REGISTERS[channel].knobs[knob] * 3, 6, 55 + channel * 32);
            rectangleOutline(x, y, KNOB_MAX * 3, 6, chosen ? 191 : 181);
        }
    }
}

static int key_color(int note, int silent_color) {
    for (int channel = 0; channel < DRUMS; channel++)
        if (REGISTERS[channel].note == note && meters[channel] > 0.1f) return 58 + channel * 32;
    return silent_color;
}

static void draw_keyboard(void) {
    static const uint8_t WHITE_KEYS[] = {0, 2, 4, 5, 7, 9, 11};
    for (int key = 0; key < 40; key++) {
        int degree = key % 7, note = LOWEST + key / 7 * 12 + WHITE_KEYS[degree];
        rectangle(key * 8, 220, 7, 20, key_color(note, 189));
        if (degree != 0 && degree != 3) rectangle(key * 8 - 3, 220, 5, 12, key_color(note - 1, 177));
    }
}

static void draw(int bar, int sounding_row) {
    cls(176);
    setBackgroundColor(176);
    for (int i = 0; i < COUNT(TRANSPOSITIONS); i++) {
        setTextColor(i == bar ? 191 : 182);
        setCursorPosition(6 + i * 4, 0);
        if (TRANSPOSITIONS[i] >= 0) printChar('+');
        printInt(TRANSPOSITIONS[i]);
    }
    for (int channel = 0; channel < CHANNELS; channel++) {
        setTextColor(REGISTERS[channel].on ? 191 : 182);
        setCursorPosition(6 + channel * 9, 2);
        printString(CHANNEL_NAMES[channel]);
        for (int lamp = 0; lamp < 10; lamp++)
            rectangle(48 + channel * 72 + lamp * 5, 26, 4, 4, meters[channel] * 10 > lamp + 0.5f ? 138 : 179);
        meters[channel] *= 0.92f;
    }
    draw_knobs();
    int first = cursor_row < 0 ? 0 : cursor_row * (ROWS - VISIBLE_ROWS) / (ROWS - 1);
    for (int row = first; row < first + VISIBLE_ROWS; row++) draw_row(row, 10 + row - first, row == sounding_row);
    draw_keyboard();
}

EXPORT(start) void start(void) {
    for (int channel = 0; channel < CHANNELS; channel++) {
        REGISTERS[channel].note = 0;
        REGISTERS[channel].on = 1;
        for (int knob = 0; knob < KNOBS; knob++) REGISTERS[channel].knobs[knob] = PRESETS[channel][knob];
    }
}

EXPORT(upd) void upd(void) {
    poll_pad();
    int step = frame / FRAMES_PER_ROW, row = step % ROWS, bar = step / ROWS % COUNT(TRANSPOSITIONS);
    if (frame++ % FRAMES_PER_ROW == 0) {
        for (int channel = 0; channel < CHANNELS; channel++) {
            int note = pattern[channel][row];
            if (note) strike(channel, channel == DRUMS ? note : note + TRANSPOSITIONS[bar]);
        }
    }
    edit();
    draw(bar, row);
}

// The synthesizer.

typedef struct {
    int note, strikes, samples;
    float frequency, tone, decay, phase, low, band;
} Voice;

static Voice voices[CHANNELS];
static float string[1700]; // One period of the lowest note, transposed down.
static float combs[4][1700], all_passes[2][400];
static float output[2];

static float noise(void) {
    return (int32_t)random32() / 2147483648.0f;
}

static void filter(Voice *v, float input, float cutoff, float damping) {
    float f = 2 * sinf(TAU / 2 * cutoff / RATE);
    v->low += f * v->band;
    v->band += f * (input - v->low - damping * v->band);
}

static float advance(Voice *v, float frequency) {
    v->phase += frequency / RATE;
    v->phase -= (int)v->phase;
    return v->phase;
}

static float bass(Voice *v, float age) {
    filter(v, advance(v, v->frequency) * 2 - 1, 150 + 4400 * v->tone * expf(-age * 14), 0.4f);
    return v->low * expf(-age * 4 * v->decay);
}

static float lead(Voice *v, float age) {
    float angle = TAU * advance(v, v->frequency * (1 + 0.006f * sinf(age * 35)));
    float attack = age < 0.01f ? age * 100 : 1;
    return sinf(angle + 4.4f * v->tone * expf(-age * 5) * sinf(angle * 3)) * attack * expf(-age * 2.5f * v->decay);
}

static float pluck(Voice *v, float age) {
    int length = RATE / v->frequency;
    float *here = &string[v->samples % length];
    *here = v->samples < length ? noise() : (*here + string[(v->samples + 1) % length]) / 2;
    v->low += (*here - v->low) * (0.05f + 0.9f * v->tone);
    return v->low * expf(-age * 2 * v->decay);
}

static float drums(Voice *v, float age) {
    age *= v->decay;
    switch (v->note) {
    case KICK:
        return 1.4f * sinf(TAU * advance(v, 45 + 160 * expf(-age * 35))) * expf(-age * 10);
    case SNARE:
        filter(v, noise(), 800 + 4000 * v->tone, 1);
        return 1.5f * v->band * expf(-age * 16) + 0.5f * sinf(TAU * advance(v, 185)) * expf(-age * 28);
    default: {
        float hiss = noise();
        filter(v, hiss, 5000, 1);
        return 0.3f * (hiss - v->low - v->band) * expf(-age * 55);
    }
    }
}

static float (*const INSTRUMENTS[])(Voice *, float age) = {bass, lead, pluck, drums};

static float knob(int channel, int which) {
    return (float)REGISTERS[channel].knobs[which] / KNOB_MAX;
}

static void add_reverb(uint32_t clock, float input) {
    static const int COMB_LENGTHS[] = {1213, 1361, 1511, 1693}, ALL_PASS_LENGTHS[] = {283, 397};
    float sum = 0;
    for (int i = 0; i < COUNT(combs); i++) {
        float *tap = &combs[i][clock % COMB_LENGTHS[i]];
        sum += *tap / 4;
        *tap = input + *tap * 0.82f;
    }
    for (int side = 0; side < 2; side++) {
        float *tap = &all_passes[side][clock % ALL_PASS_LENGTHS[side]], fed = sum + *tap * 0.6f;
        output[side] += *tap - fed * 0.6f;
        *tap = fed;
    }
}

static void mix(uint32_t clock) {
    float send = 0;
    output[0] = output[1] = 0;
    for (int channel = 0; channel < CHANNELS; channel++) {
        // Until the first frame the registers hold the settings of the console's own sound chip.
        if (REGISTERS[channel].on != 1) continue;
        Voice *v = &voices[channel];
        if (v->strikes != REGISTERS[channel].strikes) {
            v->strikes = REGISTERS[channel].strikes;
            v->note = REGISTERS[channel].note;
            v->frequency = 440 * powf(2, (v->note - 69) / 12.0f);
            v->tone = knob(channel, TONE);
            v->decay = powf(9, 0.5f - knob(channel, DECAY));
            v->samples = 0;
        }
        if (!v->note) continue;
        float sample = INSTRUMENTS[channel](v, (float)v->samples / RATE) * knob(channel, VOLUME);
        if (++v->samples > 3 * RATE) v->note = 0;
        output[0] += sample * (1 - knob(channel, PAN));
        output[1] += sample * knob(channel, PAN);
        send += sample * knob(channel, SEND);
    }
    add_reverb(clock, send);
}

EXPORT(snd) float snd(uint32_t index) {
    if (index % 2 == 0) mix(index / 2);
    float sample = output[index % 2];
    return sample / (1 + __builtin_fabsf(sample));
}
