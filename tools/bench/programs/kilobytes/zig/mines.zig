//! A puzzle after Minesweeper, by Curt Johnson and Robert Donner. The pad moves, A digs and B plants a flag.

const env = @import("env.zig");

const columns = 18;
const rows = 12;
const mine_count = 32;

const Cell = struct {
    mine: bool = false,
    open: bool = false,
    flagged: bool = false,
    neighbours: u8 = 0,
};

const around = [_][2]i32{
    .{ -1, -1 }, .{ 0, -1 }, .{ 1, -1 }, .{ -1, 0 },
    .{ 1, 0 },   .{ -1, 1 }, .{ 0, 1 },  .{ 1, 1 },
};

const Game = struct {
    cells: [rows][columns]Cell = @splat(@splat(.{})),
    state: enum { fresh, playing, lost, won } = .fresh,
    x: i32 = columns / 2,
    y: i32 = rows / 2,
    opened: i32 = 0,
    flags: i32 = 0,
    frames: i32 = 0,

    fn at(self: *Game, x: i32, y: i32) ?*Cell {
        if (x < 0 or y < 0 or x >= columns or y >= rows) return null;
        return &self.cells[@intCast(y)][@intCast(x)];
    }

    /// Keeps clear of the cursor, so that the first dig opens an area.
    fn layMines(self: *Game) void {
        var laid: u32 = 0;
        while (laid < mine_count) {
            const x: i32 = @intCast(env.random() % columns);
            const y: i32 = @intCast(env.random() % rows);
            const cell = self.at(x, y).?;
            if (cell.mine or (@abs(x - self.x) <= 1 and @abs(y - self.y) <= 1)) continue;
            cell.mine = true;
            laid += 1;
            for (around) |step| {
                if (self.at(x + step[0], y + step[1])) |neighbour| neighbour.neighbours += 1;
            }
        }
        self.state = .playing;
    }

    fn dig(self: *Game, x: i32, y: i32) void {
        const cell = self.at(x, y) orelse return;
        if (cell.open or cell.flagged) return;
        cell.open = true;
        if (cell.mine) {
            self.state = .lost;
            return;
        }
        self.opened += 1;
        if (self.opened == columns * rows - mine_count) self.state = .won;
        if (cell.neighbours == 0) {
            for (around) |step| self.dig(x + step[0], y + step[1]);
        }
    }

    fn update(self: *Game) void {
        if (self.state == .lost or self.state == .won) {
            if (env.justPressed(.a)) self.* = .{};
            return;
        }
        if (self.state == .playing) self.frames += 1;
        self.x = @mod(self.x + presses(.right) - presses(.left), columns);
        self.y = @mod(self.y + presses(.down) - presses(.up), rows);
        const cell = self.at(self.x, self.y).?;
        if (env.justPressed(.a)) {
            if (self.state == .fresh) self.layMines();
            self.dig(self.x, self.y);
            env.playNote(0, if (self.state == .lost) 128 + 28 else 128 + 72);
        } else if (env.justPressed(.b) and !cell.open) {
            cell.flagged = !cell.flagged;
            self.flags += if (cell.flagged) 1 else -1;
        }
    }

    fn drawCell(self: *const Game, cell: Cell, x: i32, y: i32) void {
        const left: f32 = @floatFromInt(12 + x * 16);
        const top: f32 = @floatFromInt(28 + y * 16);
        env.rectangle(left, top, 15, 15, if (cell.open) 189 else 184);
        if (cell.mine and self.state == .lost) {
            env.circle(left + 7.5, top + 7.5, 5, if (cell.open) 88 else 176);
        } else if (cell.flagged) {
            env.rectangle(left + 4, top + 3, 1, 10, 176);
            env.rectangle(left + 5, top + 3, 6, 5, 89);
        } else if (cell.open and cell.neighbours > 0) {
            const colors = [_]u8{ 23, 134, 71, 37, 84, 165, 176, 182 };
            env.setCursorPosition(2 + x * 2, 4 + y * 2);
            env.setTextColor(colors[cell.neighbours - 1]);
            env.printInt(cell.neighbours);
        }
        if (x == self.x and y == self.y) env.rectangleOutline(left - 1, top - 1, 17, 17, 110);
    }

    fn draw(self: *const Game) void {
        env.cls(179);
        env.setBackgroundColor(189);
        for (&self.cells, 0..) |*row, y| {
            for (row, 0..) |cell, x| self.drawCell(cell, @intCast(x), @intCast(y));
        }
        env.setBackgroundColor(179);
        env.setTextColor(191);
        env.setCursorPosition(2, 1);
        env.printString("Mines ");
        env.printInt(mine_count - self.flags);
        env.printString("  Time ");
        env.printInt(@divTrunc(self.frames, 60));
        env.printString(switch (self.state) {
            .fresh, .playing => "",
            .lost => "  Boom!",
            .won => "  All clear!",
        });
    }
};

fn presses(button: env.Button) i32 {
    return @intFromBool(env.justPressed(button));
}

var game: Game = .{};

export fn upd() void {
    env.pollPad();
    game.update();
    game.draw();
}
