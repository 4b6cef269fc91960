//! The pages that say why a request was not served.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::html;

use super::Visit;
use crate::console::language::Language;

pub enum Problem {
    NotFound,
    ForeignForm,
    ExpiredForm,
    StoreDown,
}

pub fn problem(visit: &Visit<'_>, problem: Problem) -> Response {
    let (status, portuguese, english) = match problem {
        Problem::NotFound => (
            StatusCode::NOT_FOUND,
            ["Página não encontrada", "Se era um evento, ele pode ter expirado ou sido apagado."],
            ["Page not found", "If it was an event, it may have expired or been erased."],
        ),
        Problem::ForeignForm => (
            StatusCode::FORBIDDEN,
            [
                "Nada foi alterado",
                "O formulário veio de outro endereço. Se o console fica atrás de um proxy, a equipe técnica precisa iniciá-lo com --public-url.",
            ],
            [
                "Nothing was changed",
                "The form came from another address. If the console is behind a proxy, whoever runs it must pass --public-url.",
            ],
        ),
        Problem::ExpiredForm => (
            StatusCode::FORBIDDEN,
            ["Nada foi alterado", "A página expirou. Abra-a novamente e repita a operação."],
            ["Nothing was changed", "The page has expired. Open it again, and then try once more."],
        ),
        Problem::StoreDown => (
            StatusCode::SERVICE_UNAVAILABLE,
            [
                "O banco de dados não está respondendo",
                "Tente de novo em instantes. Se continuar assim, avise a equipe técnica.",
            ],
            [
                "The database is not answering",
                "Try again in a moment. If this goes on, tell whoever runs the console.",
            ],
        ),
    };
    let [title, advice] = visit.say(portuguese, english);
    let content = html! {
        section.card.alone {
            h1 { (title) }
            p { (advice) }
            a href="/" { (visit.say("Voltar ao início", "Back to the start")) }
        }
    };
    (status, visit.page(title, content)).into_response()
}

/// Plain text, since the style sheet would be refused too.
pub fn wrong_host(language: Language) -> Response {
    let text = language.pick(
        "O console não atende por este nome. Para usá-lo, inicie o console com --public-url.\n",
        "The console does not answer to this name. To use it, start the console with --public-url.\n",
    );
    (StatusCode::MISDIRECTED_REQUEST, text).into_response()
}
