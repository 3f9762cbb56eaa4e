//! The assembler's integer expressions, with C's operators and precedence.

type Operator = (&'static str, fn(i64, i64) -> Option<i64>);

/// Loosest first.
const LEVELS: &[&[Operator]] = &[
    &[("|", |a, b| Some(a | b))],
    &[("&", |a, b| Some(a & b))],
    &[("<<", |a, b| a.checked_shl(b.try_into().ok()?)), (">>", |a, b| a.checked_shr(b.try_into().ok()?))],
    &[("+", i64::checked_add), ("-", i64::checked_sub)],
    &[("*", i64::checked_mul), ("/", i64::checked_div)],
];
const MAX_DEPTH: u32 = 64;

pub fn evaluate(text: &str, symbol: &dyn Fn(&str) -> Option<i64>) -> Result<i64, String> {
    let mut parser = Parser { rest: text, symbol, depth: 0 };
    let value = parser.binary(LEVELS)?;
    if parser.rest.trim().is_empty() { Ok(value) } else { Err(format!("unexpected `{}`", parser.rest.trim())) }
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.')
}

struct Parser<'a> {
    rest: &'a str,
    symbol: &'a dyn Fn(&str) -> Option<i64>,
    depth: u32,
}

impl Parser<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn binary(&mut self, levels: &[&[Operator]]) -> Result<i64, String> {
        let Some((operators, tighter)) = levels.split_first() else { return self.unary() };
        let mut value = self.binary(tighter)?;
        while let Some((token, apply)) = operators.iter().find(|(token, _)| self.take(token)) {
            value = apply(value, self.binary(tighter)?).ok_or_else(|| format!("`{token}` has no result"))?;
        }
        Ok(value)
    }

    fn unary(&mut self) -> Result<i64, String> {
        self.depth += 1;
        let value = if self.depth > MAX_DEPTH {
            return Err("the expression is nested too deeply".into());
        } else if self.take("-") {
            self.unary()?.wrapping_neg()
        } else if self.take("~") {
            !self.unary()?
        } else if self.take("(") {
            let value = self.binary(LEVELS)?;
            self.take(")").then_some(value).ok_or("`)` is missing")?
        } else {
            self.atom()?
        };
        self.depth -= 1;
        Ok(value)
    }

    fn atom(&mut self) -> Result<i64, String> {
        let text = self.rest.trim_start();
        let (atom, rest) = text.split_at(text.find(|character| !is_name_character(character)).unwrap_or(text.len()));
        self.rest = rest;
        let number = atom.strip_prefix("0x").map_or_else(|| atom.parse(), |digits| i64::from_str_radix(digits, 16));
        number.ok().or_else(|| (self.symbol)(atom)).ok_or_else(|| match atom {
            "" => "a number or a name is missing".into(),
            _ => format!("`{atom}` is not defined"),
        })
    }
}
