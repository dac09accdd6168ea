//! An orrery drawn with embedded-graphics. It solves Johannes Kepler's equation by Newton's method in libm's `f64`, and
//! prints the results with `core::fmt`. The orbits are rounded, and flattened into one plane. Up and down pick a body,
//! and left and right change the rate of time.
#![no_std]

use core::convert::Infallible;
use core::f64::consts::TAU;
use core::fmt::{Arguments, Write};

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::ascii::{FONT_6X10, FONT_9X15_BOLD};
use embedded_graphics::pixelcolor::Gray8;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{Circle, Line, Polyline, PrimitiveStyle, Rectangle, RoundedRectangle, Sector};
use embedded_graphics::text::{Alignment, Text};
use env::Button;
use libm::{atan2, hypot, log10, pow, sincos, sqrt};

/// The speed of a circular orbit at 1 au, in km/s.
const EARTH_SPEED: f64 = 29.78;
const SUN: Point = Point::new(104, 120);

/// The framebuffer. A grey level stands for the palette entry of that number.
struct Screen;

impl OriginDimensions for Screen {
    fn size(&self) -> Size {
        Size::new(320, 240)
    }
}

impl DrawTarget for Screen {
    type Color = Gray8;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Gray8>>>(&mut self, pixels: I) -> Result<(), Infallible> {
        for Pixel(point, color) in pixels {
            env::setPixel(point.x, point.y, color.luma());
        }
        Ok(())
    }
}

struct Body {
    name: &'static str,
    /// The semi-major axis, in au.
    axis: f64,
    eccentricity: f64,
    /// The longitude of the perihelion, in degrees.
    perihelion: f64,
    /// The mean anomaly at the start of the year 2000, in degrees.
    anomaly: f64,
    color: u8,
}

const BODIES: [Body; 6] = [
    Body { name: "Mercury", axis: 0.387, eccentricity: 0.206, perihelion: 77.5, anomaly: 174.8, color: 187 },
    Body { name: "Venus", axis: 0.723, eccentricity: 0.007, perihelion: 131.6, anomaly: 50.4, color: 109 },
    Body { name: "Earth", axis: 1.0, eccentricity: 0.017, perihelion: 102.9, anomaly: 357.5, color: 11 },
    Body { name: "Mars", axis: 1.524, eccentricity: 0.093, perihelion: 336.1, anomaly: 19.4, color: 90 },
    Body { name: "Encke", axis: 2.22, eccentricity: 0.847, perihelion: 161.1, anomaly: 285.0, color: 156 },
    Body { name: "Jupiter", axis: 5.203, eccentricity: 0.048, perihelion: 14.7, anomaly: 19.7, color: 123 },
];

impl Body {
    fn period(&self) -> f64 {
        pow(self.axis, 1.5)
    }

    fn mean_anomaly(&self, years: f64) -> f64 {
        (self.anomaly.to_radians() + TAU * years / self.period()) % TAU
    }

    fn position(&self, years: f64) -> (f64, f64) {
        let mean = self.mean_anomaly(years);
        let mut eccentric = TAU / 2.0;
        for _ in 0..8 {
            let (sin, cos) = sincos(eccentric);
            eccentric -= (eccentric - self.eccentricity * sin - mean) / (1.0 - self.eccentricity * cos);
        }
        self.point_of_orbit(eccentric)
    }

    fn point_of_orbit(&self, eccentric_anomaly: f64) -> (f64, f64) {
        let (sin, cos) = sincos(eccentric_anomaly);
        let x = self.axis * (cos - self.eccentricity);
        let y = self.axis * sqrt(1.0 - self.eccentricity * self.eccentricity) * sin;
        let (sin, cos) = sincos(self.perihelion.to_radians());
        (x * cos - y * sin, x * sin + y * cos)
    }
}

struct Orrery {
    years: f64,
    days_per_frame: f64,
    chosen: usize,
    pixels_per_au: f64,
}

static mut ORRERY: Orrery = Orrery { years: 0.0, days_per_frame: 0.5, chosen: 3, pixels_per_au: 20.0 };

fn fill(color: u8) -> PrimitiveStyle<Gray8> {
    PrimitiveStyle::with_fill(Gray8::new(color))
}

fn stroke(color: u8) -> PrimitiveStyle<Gray8> {
    PrimitiveStyle::with_stroke(Gray8::new(color), 1)
}

fn label(row: i32, text: Arguments) -> Result<(), Infallible> {
    let mut buffer = heapless::String::<32>::new();
    if buffer.write_fmt(text).is_ok() {
        let style = MonoTextStyle::new(&FONT_6X10, Gray8::new(189));
        Text::new(&buffer, Point::new(218, 44 + row * 13), style).draw(&mut Screen)?;
    }
    Ok(())
}

impl Orrery {
    fn update(&mut self) {
        if env::just_pressed(Button::Up) {
            self.chosen = (self.chosen + 1) % BODIES.len();
        }
        if env::just_pressed(Button::Down) {
            self.chosen = (self.chosen + BODIES.len() - 1) % BODIES.len();
        }
        let faster = f64::from(env::axis(Button::Left, Button::Right));
        self.days_per_frame = (self.days_per_frame * pow(1.03, faster)).clamp(0.01, 15.0);
        self.years += self.days_per_frame / 365.25;
        let body = &BODIES[self.chosen];
        self.pixels_per_au += (96.0 / (body.axis * (1.0 + body.eccentricity)) - self.pixels_per_au) * 0.1;
    }

    fn project(&self, (x, y): (f64, f64)) -> Point {
        SUN + Point::new((x * self.pixels_per_au) as i32, (-y * self.pixels_per_au) as i32)
    }

    fn draw_sky(&self) -> Result<(), Infallible> {
        let mut sky = Screen;
        let chosen = self.project(BODIES[self.chosen].position(self.years));
        Line::new(SUN, chosen).into_styled(stroke(182)).draw(&mut sky)?;
        Circle::with_center(SUN, 11).into_styled(fill(111)).draw(&mut sky)?;
        for body in &BODIES {
            let orbit: [Point; 49] = core::array::from_fn(|i| self.project(body.point_of_orbit(i as f64 * TAU / 48.0)));
            Polyline::new(&orbit).into_styled(stroke(body.color - 6)).draw(&mut sky)?;
            let centre = self.project(body.position(self.years));
            Circle::with_center(centre, 7).into_styled(fill(body.color)).draw(&mut sky)?;
        }
        Ok(())
    }

    fn draw_panel(&self) -> Result<(), Infallible> {
        let body = &BODIES[self.chosen];
        let panel = Rectangle::new(Point::new(212, 4), Size::new(104, 232));
        RoundedRectangle::with_equal_corners(panel, Size::new(8, 8)).into_styled(fill(19)).draw(&mut Screen)?;
        let heading = MonoTextStyle::new(&FONT_9X15_BOLD, Gray8::new(body.color));
        Text::with_alignment(body.name, Point::new(264, 24), heading, Alignment::Center).draw(&mut Screen)?;

        let (x, y) = body.position(self.years);
        let distance = hypot(x, y);
        label(0, format_args!("Year {:>10.2}", 2000.0 + self.years))?;
        label(1, format_args!("Days/s {:>8.1}", self.days_per_frame * 60.0))?;
        label(3, format_args!("a {:>10} au", body.axis))?;
        label(4, format_args!("r {distance:>10.4} au"))?;
        label(5, format_args!("v {:>8.2} km/s", EARTH_SPEED * sqrt(2.0 / distance - 1.0 / body.axis)))?;
        label(6, format_args!("lon {:>+7.1} deg", atan2(y, x).to_degrees()))?;
        label(7, format_args!("T {:>11.3e} s", body.period() * 365.25 * 86400.0))?;
        label(8, format_args!("Sun {:>7.2} mag", -26.74 + 5.0 * log10(distance)))?;

        let (dial, swept) = (Point::new(264, 196), Angle::from_radians(body.mean_anomaly(self.years) as f32));
        Sector::with_center(dial, 51, Angle::zero(), swept).into_styled(fill(body.color)).draw(&mut Screen)?;
        Circle::with_center(dial, 57).into_styled(stroke(189)).draw(&mut Screen)
    }
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    env::poll_pad();
    let orrery = unsafe { (&raw mut ORRERY).as_mut_unchecked() };
    orrery.update();
    env::cls(176);
    let Ok(()) = orrery.draw_sky();
    let Ok(()) = orrery.draw_panel();
}
