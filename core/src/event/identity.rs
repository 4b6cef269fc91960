//! What makes two events the same event, and two notes the same note.

use super::fields::Field;
use super::{Event, Note};
use crate::Provider;
use crate::provider::{EnvelopeField, NoteField};

/// The parts that name a note, each with the key under which the provider sends it. The last one
/// is required.
type Parts = Vec<(&'static str, Option<Vec<u8>>)>;

impl Event {
    /// The id, with any lone surrogate kept.
    pub(crate) fn exact_id(&self) -> Vec<u8> {
        self.field(EnvelopeField::Id).exact().unwrap_or_default()
    }

    /// What a note's key is made of. `None` for an event that does not say which note it is about.
    #[cfg(feature = "_store")]
    pub(crate) fn note_identity(&self) -> Option<Vec<Vec<u8>>> {
        let parts = self.note_parts(self.note()?);
        let parts: Vec<_> = parts.into_iter().map(|(_, part)| part.unwrap_or_default()).collect();
        if parts.last()?.is_empty() { None } else { Some(parts) }
    }

    /// The environment that the event's data names, also for an event with no note.
    #[cfg(feature = "_store")]
    pub(crate) fn environment(&self) -> Option<&str> {
        Note::new(&self.envelope.body, &self.envelope.note).environment()
    }

    /// Why an event that changes a note's state cannot be ordered against the note's other events.
    #[cfg(feature = "_store")]
    pub(crate) fn why_unordered(&self) -> Option<String> {
        self.kind().rank()?;
        if self.created_at().is_none() {
            let key = self.provider().facts().envelope_key(EnvelopeField::CreatedAt)?;
            return Some(format!("its \"{key}\" is not a time with an offset"));
        }
        let parts = self.note_parts(self.note()?);
        let (key, _) = parts.iter().find(|(_, part)| part.as_ref().is_none_or(Vec::is_empty))?;
        Some(format!("it has no \"{key}\" to say which note it is about"))
    }

    #[cfg(feature = "_store")]
    fn note_parts(&self, note: Note<'_>) -> Parts {
        fn text<const N: usize>(field: Field<'_, N>) -> Option<Vec<u8>> {
            field.string().and(field.exact())
        }
        if self.provider() == Provider::Emitza {
            return vec![("id", note.field(NoteField::Id).exact())];
        }
        // Stored keys depend on this: only these two exact spellings are translated.
        let environment = text(note.field(NoteField::Environment)).map(|text| match &text[..] {
            b"homologacao" => b"homologation".into(),
            b"producao" => b"production".into(),
            _ => text,
        });
        let issuer = text(self.field(EnvelopeField::IssuerCnpj))
            .or_else(|| text(note.field(NoteField::IssuerCnpj)));
        let reference =
            self.field(EnvelopeField::Ref).exact().or_else(|| note.field(NoteField::Ref).exact());
        vec![("ambiente", environment), ("cnpj_emitente", issuer), ("ref", reference)]
    }
}
