//! Kinds and outcomes, in plain words.

use fiscalhook::{HistoryOutcome, Kind};

use super::language::Language;

/// Outcomes that share a colour, and a part of each bar in the chart.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Dead,
    Failing,
    Waiting,
    Skipped,
    Handled,
}

impl Tone {
    /// From the bottom of a bar, where a small part is easiest to see.
    pub const ALL: [Self; 5] =
        [Self::Dead, Self::Failing, Self::Waiting, Self::Skipped, Self::Handled];

    pub fn of(outcome: HistoryOutcome) -> Self {
        use HistoryOutcome::*;
        match outcome {
            Handled | Done => Self::Handled,
            Queued | InProgress | RetryLater => Self::Waiting,
            HandlerFailed => Self::Failing,
            Dead => Self::Dead,
            _ => Self::Skipped,
        }
    }

    pub fn class(self) -> &'static str {
        ["dead", "failing", "waiting", "skipped", "handled"][self as usize]
    }

    pub fn name(self, language: Language) -> &'static str {
        match self {
            Self::Dead => language.pick("Parados", "Dead"),
            Self::Failing => language.pick("Com falha", "Failed"),
            Self::Waiting => language.pick("Aguardando", "Waiting"),
            Self::Skipped => language.pick("Dispensados", "Skipped"),
            Self::Handled => language.pick("Processados", "Handled"),
        }
    }
}

/// A name, and what it means.
pub fn outcome(outcome: HistoryOutcome, language: Language) -> (&'static str, &'static str) {
    use HistoryOutcome::*;
    let (portuguese, english) = match outcome {
        Handled => (
            ("Processado", "O sistema recebeu e processou este evento."),
            ("Handled", "The application received this event and handled it."),
        ),
        Stale => (
            ("Desatualizado", "A nota já tinha uma situação mais recente, que foi mantida."),
            ("Out of date", "The note already had a later state, which was kept."),
        ),
        Duplicate => (
            ("Repetido", "Outro evento já tinha informado a mesma situação."),
            ("Duplicate", "Another event had already reported the same state."),
        ),
        Ignored => (
            ("Ignorado", "É de outro ambiente, ou o sistema não trata este tipo de evento."),
            (
                "Ignored",
                "It is of the other environment, or the application does not handle its type.",
            ),
        ),
        Queued => (
            ("Na fila", "Foi recebido e aguarda a vez de ser processado."),
            ("Queued", "It was received, and is waiting its turn."),
        ),
        InProgress => (
            ("Em andamento", "O sistema está processando este evento ou outro da mesma nota."),
            ("In progress", "The application is handling this event, or another of the same note."),
        ),
        HandlerFailed => (
            ("Falhou", "A última tentativa deu erro. Ainda pode haver outra, automática."),
            ("Failed", "The last attempt failed. Another may follow automatically."),
        ),
        RetryLater => (
            ("Adiado", "O sistema pediu para processar este evento mais tarde."),
            ("Put off", "The application asked to have this event again later."),
        ),
        Dead => (
            ("Parado", "Não foi possível processar, e não haverá nova tentativa automática."),
            ("Dead", "It could not be handled, and will not be tried again automatically."),
        ),
        _ => (
            ("Concluído", "Não há mais nada a fazer com este evento."),
            ("Finished", "There is nothing more to do with this event."),
        ),
    };
    language.pick(portuguese, english)
}

pub fn kind(kind: Kind, language: Language) -> &'static str {
    use Kind::*;
    let (portuguese, english) = match kind {
        Pending => ("Nota pendente", "Note pending"),
        Failed => ("Sem resposta do fisco", "No answer from the tax authority"),
        Rejected => ("Nota rejeitada", "Note rejected"),
        Authorized => ("Nota autorizada", "Note authorized"),
        Denied => ("Nota denegada", "Note denied"),
        Voided => ("Número inutilizado", "Number voided"),
        Cancelled => ("Nota cancelada", "Note cancelled"),
        CancellationRefused => ("Cancelamento recusado", "Cancellation refused"),
        CorrectionRegistered => ("Carta de correção registrada", "Correction letter registered"),
        CorrectionRefused => ("Carta de correção recusada", "Correction letter refused"),
        EventRefused => ("Solicitação recusada", "Request refused"),
        RangeVoided => ("Faixa de numeração inutilizada", "Range of numbers voided"),
        RangeVoidRefused => ("Inutilização recusada", "Voiding refused"),
        CertificateExpiring => ("Certificado prestes a vencer", "Certificate expires soon"),
        CertificateExpired => ("Certificado vencido", "Certificate expired"),
        Test => ("Evento de teste", "Test event"),
        _ => ("Outro evento", "Other event"),
    };
    language.pick(portuguese, english)
}
