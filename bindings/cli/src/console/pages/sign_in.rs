//! The form that asks for the token.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::html;

use super::Visit;
use crate::console::links;

pub fn sign_in(visit: &Visit<'_>, was_wrong: bool) -> Response {
    let title = visit.say("Entrar", "Sign in");
    let content = html! {
        form.card.alone action="/sign-in" method="post" {
            h1.brand { img src="/icon.svg" alt="" width="36" height="36"; "fiscalhook" }
            p {
                (visit.say(
                    "Veja o que aconteceu com cada nota fiscal.",
                    "See what happened to each invoice.",
                ))
            }
            @if was_wrong {
                p.notice.dead role="alert" {
                    (visit.say(
                        "Token incorreto. Confira e tente de novo.",
                        "That is not the token. Check it, and try again.",
                    ))
                }
            }
            label for="token" { (visit.say("Token de acesso", "Access token")) }
            input id="token" type="password" name="token" required autofocus
                autocomplete="current-password" aria-describedby="hint";
            input type="hidden" name="next" value=(links::local(visit.field("next")));
            button { (title) }
            p.hint id="hint" {
                (visit.say(
                    "Não tem o token? Peça à equipe técnica.",
                    "No token? Ask whoever runs the console.",
                ))
            }
        }
    };
    let status = if was_wrong { StatusCode::FORBIDDEN } else { StatusCode::OK };
    (status, visit.page(title, content)).into_response()
}
