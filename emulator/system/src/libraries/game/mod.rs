//! cellGame: where a title is, and the data that it installs. A check chooses some content, the title
//! reads or sets its parameters, and a permit ends that and gives its paths.

pub mod legacy;

use cellrig_loader::{Layout, Sfo};

use super::sysutil::is_plain_name;
use crate::{
    Event,
    fs::{FREE_KIB, GAMES, GuestPath},
    prelude::*,
};

const NOT_FOUND: Failure = Failure::code(0x8002_cb04);
const BROKEN: Failure = Failure::code(0x8002_cb05);
const BAD_PARAMETER: Failure = Failure::code(0x8002_cb07);
const NOT_SUPPORTED: Failure = Failure::code(0x8002_cb21);
const NOTHING_CHECKED: Failure = Failure::code(0x8002_cb22);
const BUSY: Failure = Failure::code(0x8002_cb23);
const INVALID_ID: Failure = Failure::code(0x8002_cb25);
const EXISTS: Failure = Failure::code(0x8002_cb26);
const NOT_A_PATCH: Failure = Failure::code(0x8002_cb27);
/// What a check returns for content that does not exist.
const ABSENT: u32 = 2;

const DISC: u32 = 1;
const INSTALLED: u32 = 2;
const GAME_DATA: u32 = 3;
const IS_PATCH: u32 = 1;
const FROM_APP_HOME: u32 = 2;

/// Where new data lies until it is permitted, so that half an installation is never found.
const UNFINISHED: &str = "/dev_hdd0/game/_UNFINISHED";
const PATH_SIZE: u32 = 128;
const NAME_SIZE: u32 = 32;
const SIZE_UNKNOWN: u32 = u32::MAX;

/// The ids of parameters. Those of the titles in each language follow `FIRST_TRANSLATION`.
const LOCAL_TITLE: u32 = 0;
const DEFAULT_TITLE: u32 = 1;
const FIRST_TRANSLATION: u32 = 2;
const LAST_TRANSLATION: u32 = 21;
const TITLE_ID: u32 = 100;
const VERSION: u32 = 101;
const PARENTAL_LEVEL: u32 = 102;
const RESOLUTION: u32 = 103;
const SOUND_FORMAT: u32 = 104;
const SYSTEM_VERSION: u32 = 105;
const APP_VERSION: u32 = 106;

pub struct Content {
    folder: GuestPath,
    is_game_data: bool,
    /// Absent until it exists.
    sfo: Option<Sfo>,
    is_new: bool,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct NewData {
    title: [u8; 128],
    id: [u8; 12],
    version: [u8; 6],
}

/// The free space, the content's size and the system's share of that, in KiB.
type Sizes = Option<Out<[Be32; 3]>>;

fn content(system: &mut System) -> CellResult<&mut Content> {
    system.libraries.content.as_mut().ok_or(NOTHING_CHECKED)
}

fn sfo(system: &mut System) -> CellResult<&mut Sfo> {
    content(system)?.sfo.as_mut().ok_or(NOTHING_CHECKED)
}

fn choose(system: &mut System, folder: GuestPath, is_game_data: bool, sfo: Option<Sfo>, sizes: Sizes) -> CellResult {
    ensure(system.libraries.content.is_none(), BUSY)?;
    system.put_if(sizes, [FREE_KIB, sfo.as_ref().map_or(0, |_| SIZE_UNKNOWN), 0].map(Be32::new))?;
    system.libraries.content = Some(Content { folder, is_game_data, sfo, is_new: false });
    Ok(())
}

/// The folder of installed content.
fn named(system: &System, name: Ptr<CStr>) -> Option<GuestPath> {
    let name =
        system.text(name, NAME_SIZE).ok().filter(|name| name.len() < NAME_SIZE as usize && is_plain_name(name))?;
    GuestPath::fixed(GAMES).child(&name).ok()
}

fn own_folder(system: &System) -> GuestPath {
    system.files.tree.content.clone().unwrap_or_else(|| GuestPath::fixed("/app_home"))
}

fn new_data(title: &[u8], id: &[u8], version: &[u8]) -> Sfo {
    let mut sfo = Sfo::default();
    for (key, text) in [("CATEGORY", &b"GD"[..]), ("TITLE", title), ("TITLE_ID", id), ("VERSION", version)] {
        sfo.set_text(key, text);
    }
    sfo
}

fn make_folders(system: &mut System, folder: &GuestPath) -> CellResult {
    system.fs(|files| files.tree.make_folder(folder).and_then(|()| files.tree.make_folder(&folder.child(b"USRDIR")?)))
}

fn put_paths(system: &System, folder: &GuestPath, content: Ptr<u8>, usrdir: Ptr<u8>) -> CellResult {
    let inner = if folder.device() == b"app_home" { folder.clone() } else { folder.child(b"USRDIR")? };
    system.put_text(content, PATH_SIZE, folder.as_bytes()).and(system.put_text(usrdir, PATH_SIZE, inner.as_bytes()))
}

fn text_key(id: u32) -> CellResult<String> {
    Ok(match id {
        LOCAL_TITLE | DEFAULT_TITLE => "TITLE".into(),
        FIRST_TRANSLATION..=LAST_TRANSLATION => format!("TITLE_{:02}", id - FIRST_TRANSLATION),
        TITLE_ID => "TITLE_ID".into(),
        VERSION => "VERSION".into(),
        SYSTEM_VERSION => "PS3_SYSTEM_VER".into(),
        APP_VERSION => "APP_VER".into(),
        _ => return Err(INVALID_ID),
    })
}

fn is_patch(system: &System) -> bool {
    system.title.sfo.text("CATEGORY") == Some(b"GD")
}

library! { "cellGame", bad_pointer = BAD_PARAMETER;
    fn cellGameBootCheck(system, kind: Out<Be32>, attributes: Out<Be32>, sizes: Sizes, name: Ptr<u8>) -> CellResult {
        let (booted, flags) = match system.title.layout {
            _ if is_patch(system) => (DISC, IS_PATCH),
            Layout::Disc(_) => (DISC, 0),
            Layout::Game(_) => (INSTALLED, 0),
            Layout::Bare => (INSTALLED, FROM_APP_HOME),
        };
        let folder = own_folder(system);
        if booted == INSTALLED && !name.is_null() {
            system.put_text(name, NAME_SIZE, folder.name())?;
        }
        choose(system, folder, false, Some(system.title.sfo.clone()), sizes)?;
        system.put(kind, booted).and(system.put(attributes, flags))
    }

    fn cellGamePatchCheck(system, sizes: Sizes) -> CellResult {
        ensure(is_patch(system), NOT_A_PATCH)?;
        choose(system, own_folder(system), false, Some(system.title.sfo.clone()), sizes)
    }

    fn cellGameDataCheck(system, kind: u32, name: Ptr<CStr>, sizes: Sizes) -> CellResult<u32> {
        let folder = match kind {
            DISC => GuestPath::fixed("/dev_bdvd/PS3_GAME"),
            INSTALLED | GAME_DATA => named(system, name).ok_or(BAD_PARAMETER)?,
            _ => return Err(BAD_PARAMETER),
        };
        let sfo = system.read_sfo(&folder, BROKEN)?;
        let result = if sfo.is_some() { 0 } else { ABSENT };
        choose(system, folder, kind == GAME_DATA, sfo, sizes).map(|()| result)
    }

    fn cellGameCreateGameData(system, new: Ptr<NewData>, content_path: Ptr<u8>, usrdir: Ptr<u8>) -> CellResult {
        let NewData { title, id, version } = system.memory.get(new)?;
        ensure(content(system)?.is_game_data, NOT_SUPPORTED)?;
        ensure(content(system)?.sfo.is_none(), EXISTS)?;
        let folder = GuestPath::fixed(UNFINISHED);
        put_paths(system, &folder, content_path, usrdir)?;
        if system.files.tree.exists(&folder) {
            system.fs(|files| files.tree.remove(&folder))?;
        }
        make_folders(system, &folder)?;
        content(system).map(|content| (content.sfo, content.is_new) = (Some(new_data(&title, &id, &version)), true))
    }

    fn cellGameContentPermit(system, content_path: Out<u8>, usrdir: Out<u8>) -> CellResult {
        let Content { folder, is_game_data, sfo, is_new } = system.libraries.content.take().ok_or(NOTHING_CHECKED)?;
        let Some(sfo) = sfo else { return system.put(content_path, 0u8).and(system.put(usrdir, 0u8)) };
        if is_new {
            system.fs(|files| files.tree.rename(&GuestPath::fixed(UNFINISHED), &folder))?;
        }
        if is_game_data {
            system.write_sfo(&folder, &sfo)?;
        }
        put_paths(system, &folder, content_path.pointer(), usrdir.pointer())
    }

    fn cellGameDeleteGameData(system, name: Ptr<CStr>) -> CellResult {
        let folder = named(system, name).ok_or(BAD_PARAMETER)?;
        let sfo = system.read_sfo(&folder, NOT_SUPPORTED)?.ok_or(NOT_FOUND)?;
        ensure(sfo.text("CATEGORY") == Some(b"GD") && folder != own_folder(system), NOT_SUPPORTED)?;
        system.fs(|files| files.tree.remove(&folder))
    }

    fn cellGameGetParamInt(system, id: u32, value: Out<Be32>) -> CellResult {
        let sfo = sfo(system)?;
        let key = match id {
            PARENTAL_LEVEL => "PARENTAL_LEVEL",
            RESOLUTION => "RESOLUTION",
            SOUND_FORMAT => "SOUND_FORMAT",
            _ => return Err(INVALID_ID),
        };
        let number = sfo.number(key).unwrap_or(0);
        system.put(value, number)
    }

    fn cellGameGetParamString(system, id: u32, buffer: Ptr<u8>, size: u32) -> CellResult {
        ensure(size > 0, BAD_PARAMETER)?;
        let sfo = sfo(system)?;
        let in_english = sfo.text("TITLE_01").filter(|_| id == LOCAL_TITLE);
        let text = in_english.or(sfo.text(&text_key(id)?)).unwrap_or_default().to_vec();
        system.put_text(buffer, size, &text)
    }

    fn cellGameSetParamString(system, id: u32, text: Ptr<CStr>) -> CellResult {
        let (key, text) = (text_key(id)?, system.text(text, 127)?);
        ensure(content(system)?.is_game_data && id <= VERSION, NOT_SUPPORTED)?;
        sfo(system).map(|sfo| sfo.set_text(&key, &text))
    }

    fn cellGameGetSizeKB(system, size: Out<Be32>) -> CellResult {
        let folder = match content(system)? {
            Content { is_new: true, .. } => GuestPath::fixed(UNFINISHED),
            Content { sfo: Some(_), folder, .. } => folder.clone(),
            _ => return system.put(size, 0),
        };
        let kibibytes = system.fs(|files| files.tree.kibibytes(&folder))?;
        system.put(size, kibibytes)
    }

    /// The kinds from 100 on end the game, which is asked to exit.
    fn cellGameContentErrorDialog(system, kind: u32, _needed: u32, _name: u32) -> CellResult {
        let complaints = ["its data is broken", "it is broken", "the disk is full"];
        let complaint = complaints.get(kind as usize % 100).filter(|_| kind < 200).ok_or(BAD_PARAMETER)?;
        system.emit(Event::Warning(&format!("the title shows a dialog: {complaint}")));
        if kind >= 100 {
            system.libraries.sysutil.ask_to_exit();
        }
        Ok(())
    }

    /// The disc is never changed, so the callbacks are never called.
    fn cellGameRegisterDiscChangeCallback(_system, _ejected: Function, _inserted: Function) -> CellResult {
        Ok(())
    }

    fn cellGameUnregisterDiscChangeCallback(_system) -> CellResult {
        Ok(())
    }
}
