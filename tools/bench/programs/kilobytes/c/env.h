// Bare MicroW8 imports, so that the benchmark programs measure the packer and not an SDK.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define IMPORT(name) __attribute__((import_module("env"), import_name(#name)))
#define EXPORT(name) __attribute__((export_name(#name)))
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum { UP, DOWN, LEFT, RIGHT, BUTTON_A, BUTTON_B, BUTTON_X, BUTTON_Y };

IMPORT(sin) float sinf(float x);
IMPORT(exp) float expf(float x);
IMPORT(pow) float powf(float x, float y);
IMPORT(random) uint32_t random32(void);
IMPORT(cls) void cls(int color);
IMPORT(rectangle) void rectangle(float x, float y, float w, float h, int color);
IMPORT(rectangleOutline) void rectangleOutline(float x, float y, float w, float h, int color);
IMPORT(isButtonPressed) int isButtonPressed(int button);
IMPORT(printChar) void printChar(int characters);
IMPORT(printString) void printString(const char *text);
IMPORT(printInt) void printInt(int number);
IMPORT(setTextColor) void setTextColor(int color);
IMPORT(setBackgroundColor) void setBackgroundColor(int color);
IMPORT(setCursorPosition) void setCursorPosition(int x, int y);
IMPORT(playNote) void playNote(int channel, int note);

#define GAMEPAD (*(const volatile uint8_t *)0x44)

static uint8_t held_buttons, fresh_buttons;

// Notes which buttons went down, once a frame.
// The console's `isButtonTriggered` is no use here: the players overwrite its record of the previous frame.
static inline void poll_pad(void) {
    uint8_t held = GAMEPAD;
    fresh_buttons = held & ~held_buttons;
    held_buttons = held;
}

static inline bool just_pressed(int button) {
    return fresh_buttons >> button & 1;
}
