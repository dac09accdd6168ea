//! Replays the sorting algorithms of Zig's standard library, comparison by comparison: insertion sort, J. W. J.
//! Williams's heapsort, Orson Peters's pattern-defeating quicksort, Mike McFadden's block sort (WikiSort), and a
//! double-ended priority queue emptied from both ends. The normal input is by George Box and Mervin Muller's
//! transform. Up and down pick the algorithm, left and right the input, and A deals again.

const std = @import("std");
const env = @import("env.zig");

const count = 100;

const Algorithm = enum { insertion, heap, pdq, block, min_max };
const Input = enum { shuffled, normal, exponential, reversed, few_values, nearly_sorted };

/// Counts comparisons, and keeps a copy of the items as they were at one of them.
const Probe = struct {
    items: [count]f32,
    stop_at: u32,
    comparisons: u32 = 0,
    snapshot: ?[count]f32 = null,
    compared: [2]f32 = .{ -1, -1 },

    fn lessThan(self: *Probe, a: f32, b: f32) bool {
        if (self.comparisons == self.stop_at) {
            self.snapshot = self.items;
            self.compared = .{ a, b };
        }
        self.comparisons += 1;
        return a < b;
    }

    fn order(self: *Probe, a: f32, b: f32) std.math.Order {
        return if (self.lessThan(a, b)) .lt else std.math.order(a, b);
    }

    fn sortByQueue(self: *Probe) !void {
        var memory: [2048]u8 = undefined;
        var arena: std.heap.FixedBufferAllocator = .init(&memory);
        var queue: std.PriorityDequeue(f32, *Probe, order) = .init(arena.allocator(), self);
        defer queue.deinit();
        try queue.addSlice(&self.items);
        for (0..count / 2) |index| {
            self.items[index] = queue.removeMin();
            self.items[count - 1 - index] = queue.removeMax();
        }
    }

    fn run(self: *Probe, which: Algorithm) void {
        switch (which) {
            .insertion => std.sort.insertion(f32, &self.items, self, lessThan),
            .heap => std.sort.heap(f32, &self.items, self, lessThan),
            .pdq => std.sort.pdq(f32, &self.items, self, lessThan),
            .block => std.sort.block(f32, &self.items, self, lessThan),
            .min_max => self.sortByQueue() catch @panic("the queue outgrew its memory"),
        }
    }
};

var generator: std.Random.DefaultPrng = undefined;
var algorithm: Algorithm = .pdq;
var input: Input = .shuffled;
var dealt: [count]f32 = undefined;
var totals: std.EnumArray(Algorithm, u32) = undefined;
var progress: u32 = 0;

fn exponential(random: std.Random) f32 {
    return -@log(1 - random.float(f32));
}

fn normal(random: std.Random) f32 {
    return @sqrt(2 * exponential(random)) * @cos(std.math.tau * random.float(f32));
}

fn deal() void {
    const random = generator.random();
    for (&dealt, 1..) |*item, index| {
        const rising = @as(f32, @floatFromInt(index)) / count;
        const value = switch (input) {
            .shuffled => rising,
            .normal => 0.5 + normal(random) * 0.17,
            .exponential => exponential(random) * 0.22,
            .reversed => 1 - rising,
            .few_values => @as(f32, @floatFromInt(random.intRangeAtMost(u8, 1, 5))) / 5,
            .nearly_sorted => rising + (random.float(f32) - 0.5) * 0.08,
        };
        item.* = std.math.clamp(value, 0.01, 1);
    }
    if (input == .shuffled) random.shuffle(f32, &dealt);
    for (std.enums.values(Algorithm)) |each| {
        var probe: Probe = .{ .items = dealt, .stop_at = 0 };
        probe.run(each);
        totals.set(each, probe.comparisons);
    }
    progress = 0;
}

/// Steps through an enum with two buttons, and says whether either was pressed.
fn choose(comptime E: type, choice: *E, back: env.Button, forward: env.Button) bool {
    const values = std.enums.values(E);
    const step = if (env.justPressed(forward)) 1 else if (env.justPressed(back)) values.len - 1 else 0;
    choice.* = values[(@intFromEnum(choice.*) + step) % values.len];
    return step != 0;
}

fn print(row: i32, color: u32, comptime format: []const u8, arguments: anytype) void {
    var buffer: [40]u8 = undefined;
    env.setCursorPosition(1, row);
    env.setTextColor(color);
    env.printString(std.fmt.bufPrintZ(&buffer, format, arguments) catch "?");
}

fn drawFigures() void {
    var sum: f32 = 0;
    var squares: f32 = 0;
    for (dealt) |item| {
        sum += item;
        squares += item * item;
    }
    const mean = sum / count;
    print(1, 110, "{t:<14} mean {d:.3} sd {d:.3}", .{ input, mean, @sqrt(squares / count - mean * mean) });
    for (std.enums.values(Algorithm), 3..) |each, row| {
        const total = totals.get(each);
        const ratio = @as(f64, @floatFromInt(total)) / (count * @log2(@as(f64, count)));
        const color: u32 = if (each == algorithm) 191 else 183;
        print(@intCast(row), color, "{t:<10}{d:>5} ={d:>6.2} n log n", .{ each, total, ratio });
    }
    print(9, 140, "comparison {d}", .{@min(progress, totals.get(algorithm))});
}

export fn start() void {
    generator = .init(env.random());
    deal();
}

export fn upd() void {
    env.pollPad();
    if (choose(Algorithm, &algorithm, .up, .down)) progress = 0;
    if (choose(Input, &input, .left, .right) or env.justPressed(.a)) deal();
    progress += 2;
    if (progress > totals.get(algorithm) + 240) deal();

    var probe: Probe = .{ .items = dealt, .stop_at = progress };
    probe.run(algorithm);

    env.cls(176);
    env.setBackgroundColor(176);
    drawFigures();
    for (probe.snapshot orelse probe.items, 0..) |item, index| {
        const compared = std.mem.indexOfScalar(f32, &probe.compared, item) != null;
        const height = item * 145;
        const ramp: u32 = @intFromFloat(item * 10);
        env.rectangle(@floatFromInt(10 + index * 3), 235 - height, 2, height, if (compared) 191 else ramp * 16 + 9);
    }
}
