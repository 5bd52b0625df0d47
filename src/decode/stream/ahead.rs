//! Runs a stage of decoding on a thread of its own, a little ahead of its reader.

use std::io::{self, BufWriter, Cursor, Read, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use crate::decode::fault;
use crate::{Error, Result};

const MESSAGE_BYTES: usize = 256 << 10;
const MESSAGES_AHEAD: usize = 8;

/// The writing end. Writes fail once the reader is gone.
pub type Pipe = BufWriter<Sender>;

pub struct Sender(SyncSender<Result<Vec<u8>>>);

struct Messages {
    receiver: Receiver<Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
}

/// A reader of what `produce` writes, and then of its error.
pub fn ahead<F>(produce: F) -> Result<impl Read + use<F>>
where
    F: FnOnce(&mut Pipe) -> Result<()> + Send + 'static,
{
    let (sender, receiver) = sync_channel(MESSAGES_AHEAD);
    std::thread::Builder::new().name("decode ahead".into()).spawn(move || {
        let mut pipe = BufWriter::with_capacity(MESSAGE_BYTES, Sender(sender.clone()));
        if let Err(error) = fault::catch(|| produce(&mut pipe).and_then(|()| Ok(pipe.flush()?))) {
            // If the reader is gone, so is the need to tell it.
            sender.send(Err(error)).ok();
        }
    })?;
    Ok(Messages { receiver, current: Cursor::default() })
}

impl Write for Sender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(Ok(bytes.to_vec())).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Messages {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        while self.current.position() == self.current.get_ref().len() as u64 {
            match self.receiver.recv() {
                Ok(Ok(bytes)) => self.current = Cursor::new(bytes),
                Ok(Err(Error::Io(error))) => return Err(error),
                Ok(Err(Error::Damaged { cause, .. })) => return Err(io::Error::other(cause)),
                Ok(Err(error)) => return Err(io::Error::other(error)),
                Err(_) => break,
            }
        }
        self.current.read(target)
    }
}
