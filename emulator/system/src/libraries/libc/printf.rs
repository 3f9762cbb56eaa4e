//! The `printf` family. A `long` and a pointer are 32 bits, and every argument takes a 64-bit slot.

use crate::{calls::Arguments, prelude::*};

/// The most that a width or a precision can ask for.
const WIDEST: usize = 4096;
/// Of a format and of its result. Far more than a title prints at once, and little enough to hold.
const LONGEST: usize = 1 << 20;

type Format = std::iter::Peekable<std::vec::IntoIter<u8>>;

/// Where the values to print come from.
enum Values {
    Variadic(Arguments),
    /// A `va_list`.
    List(Ptr<Be64>),
}

/// One `%` and what follows it.
struct Conversion {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    bits: u32,
    letter: u8,
}

impl Values {
    fn next(&mut self, system: &mut System) -> CellResult<u64> {
        match self {
            Self::Variadic(arguments) => arguments.next(system),
            Self::List(list) => Ok(system.memory.get(std::mem::replace(list, list.at(1)))?.get()),
        }
    }
}

impl Conversion {
    fn parse(format: &mut Format, mut next: impl FnMut() -> CellResult<u64>) -> CellResult<Self> {
        let mut flags: Vec<_> = std::iter::from_fn(|| format.next_if(|byte| b"-+ #0".contains(byte))).collect();
        let mut number = |format: &mut Format| match format.next_if_eq(&b'*') {
            Some(_) => next().map(|value| value as i32),
            None => {
                let digits = std::iter::from_fn(|| format.next_if(u8::is_ascii_digit));
                Ok(digits.fold(0i32, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into())))
            }
        };
        let width = number(format)?;
        flags.extend((width < 0).then_some(b'-'));
        let precision = format.next_if_eq(&b'.').map(|_| number(format)).transpose()?;
        let precision = precision.and_then(|precision| usize::try_from(precision).ok());
        let size: Vec<_> = std::iter::from_fn(|| format.next_if(|byte| b"hljztLq".contains(byte))).collect();
        let bits = match &size[..] {
            b"hh" => 8,
            b"h" => 16,
            b"ll" | b"j" | b"q" => 64,
            _ => 32,
        };
        let width = (width.unsigned_abs() as usize).min(WIDEST);
        Ok(Self { flags, width, precision, bits, letter: format.next().unwrap_or(b'%') })
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        let signs = [("-", is_negative), ("+", self.has(b'+')), (" ", self.has(b' '))];
        signs.into_iter().find(|sign| sign.1).map_or("", |sign| sign.0)
    }

    fn integer(&self, slot: u64) -> Vec<u8> {
        let unused = 64 - self.bits;
        let (signed, unsigned) = ((slot << unused) as i64 >> unused, slot << unused >> unused);
        let marked = |mark| if self.has(b'#') && unsigned != 0 { mark } else { "" };
        let (prefix, digits) = match self.letter {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{}{unsigned:o}", marked("0"))),
            b'p' => ("0x", format!("{unsigned:x}")),
            _ => (marked("0x"), format!("{unsigned:x}")),
        };
        let least = self.precision.unwrap_or(1).min(WIDEST);
        let digits = if unsigned == 0 { "" } else { &digits };
        self.number(prefix, &format!("{digits:0>least$}"), self.precision.is_none())
    }

    fn float(&self, value: f64) -> Vec<u8> {
        let (size, precision) = (value.abs(), self.precision.unwrap_or(6).min(WIDEST));
        let scientific = |precision: usize| {
            let text = format!("{size:.precision$e}");
            let (mantissa, exponent) = text.split_once('e').expect("a finite number has an exponent");
            (mantissa.to_owned(), Some(exponent.parse::<i32>().expect("an exponent is a number")))
        };
        let (digits, exponent) = match self.letter.to_ascii_lowercase() {
            _ if !size.is_finite() => (size.to_string().to_lowercase(), None),
            b'f' => (format!("{size:.precision$}"), None),
            b'e' => scientific(precision),
            _ => {
                let decimals = precision.max(1) as i32 - 1;
                let (digits, exponent) = match scientific(decimals as usize) {
                    (_, Some(power)) if (-4..=decimals).contains(&power) => {
                        (format!("{size:.*}", (decimals - power) as usize), None)
                    }
                    large_or_small => large_or_small,
                };
                let is_trimmed = digits.contains('.') && !self.has(b'#');
                (if is_trimmed { digits.trim_end_matches('0').trim_end_matches('.').into() } else { digits }, exponent)
            }
        };
        let exponent = exponent.map(|exponent| format!("e{exponent:+03}")).unwrap_or_default();
        self.number(self.sign(value.is_sign_negative()), &(digits + &exponent), size.is_finite())
    }

    fn number(&self, prefix: &str, digits: &str, takes_zeros: bool) -> Vec<u8> {
        let width = if takes_zeros && self.has(b'0') && !self.has(b'-') { self.width } else { 0 };
        let text = format!("{prefix}{digits:0>0$}", width.saturating_sub(prefix.len()));
        if self.letter.is_ascii_uppercase() { text.to_uppercase() } else { text }.into()
    }

    fn pad(&self, text: Vec<u8>) -> Vec<u8> {
        let spaces = vec![b' '; self.width.saturating_sub(text.len())];
        if self.has(b'-') { [text, spaces] } else { [spaces, text] }.concat()
    }
}

fn check_length(system: &mut System, text: &[u8]) -> CellResult {
    if text.len() > LONGEST { Err(system.unsupported("printf of over 1 MiB")) } else { Ok(()) }
}

fn text_to_print(system: &mut System, text: Ptr<CStr>, precision: Option<usize>) -> CellResult<Vec<u8>> {
    let text = system.text(text, precision.unwrap_or(usize::MAX).min(LONGEST + 1) as u32)?;
    check_length(system, &text).map(|()| text)
}

fn format(system: &mut System, format: Ptr<CStr>, mut values: Values) -> CellResult<Vec<u8>> {
    let format = text_to_print(system, format, None)?;
    system.count_bytes(format.len() as u64);
    let (mut format, mut output) = (format.into_iter().peekable(), Vec::new());
    while let Some(byte) = format.next() {
        if byte != b'%' {
            output.push(byte);
            continue;
        }
        let conversion = Conversion::parse(&mut format, || values.next(system))?;
        let text = match conversion.letter {
            b'%' => vec![b'%'],
            b'c' => vec![values.next(system)? as u8],
            b's' => match Ptr::<CStr>::new(values.next(system)? as u32) {
                text if text.is_null() => b"(null)".into(),
                text => text_to_print(system, text, conversion.precision)?,
            },
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'p' => conversion.integer(values.next(system)?),
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' => conversion.float(f64::from_bits(values.next(system)?)),
            other => return Err(system.unsupported(format!("printf's %{}", other.escape_ascii()))),
        };
        output.extend(conversion.pad(text));
        check_length(system, &output)?;
    }
    system.charge_for_bytes(output.len() as u64);
    Ok(output)
}

fn to_terminal(system: &mut System, text: Ptr<CStr>, values: Values) -> CellResult<u32> {
    let output = format(system, text, values)?;
    system.tty(&output);
    Ok(output.len() as u32)
}

fn to_buffer(system: &mut System, buffer: Ptr<u8>, size: u32, text: Ptr<CStr>, values: Values) -> CellResult<u32> {
    let output = format(system, text, values)?;
    system.put_text(buffer, size, &output).map(|()| output.len() as u32)
}

library! { "sysPrxForUser";
    fn _sys_printf(system, format: Ptr<CStr>, values: Arguments) -> CellResult<u32> {
        to_terminal(system, format, Values::Variadic(values))
    }

    fn _sys_vprintf(system, format: Ptr<CStr>, values: Ptr<Be64>) -> CellResult<u32> {
        to_terminal(system, format, Values::List(values))
    }

    fn _sys_snprintf(system, buffer: Ptr<u8>, size: u32, format: Ptr<CStr>, values: Arguments) -> CellResult<u32> {
        to_buffer(system, buffer, size, format, Values::Variadic(values))
    }

    fn _sys_vsnprintf(system, buffer: Ptr<u8>, size: u32, format: Ptr<CStr>, values: Ptr<Be64>) -> CellResult<u32> {
        to_buffer(system, buffer, size, format, Values::List(values))
    }

    fn _sys_sprintf(system, buffer: Ptr<u8>, format: Ptr<CStr>, values: Arguments) -> CellResult<u32> {
        _sys_snprintf(system, buffer, u32::MAX, format, values)
    }

    fn _sys_vsprintf(system, buffer: Ptr<u8>, format: Ptr<CStr>, values: Ptr<Be64>) -> CellResult<u32> {
        _sys_vsnprintf(system, buffer, u32::MAX, format, values)
    }

    fn console_putc(system, byte: u8) -> CellResult {
        system.tty(&[byte]);
        Ok(())
    }

    fn console_write(system, text: u32, length: u32) -> CellResult {
        system.tty_from_memory(text, length)
    }
}
