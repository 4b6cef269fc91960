//! What is around every page.

use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

use super::{Visit, parts};

impl Visit<'_> {
    pub(super) fn page(&self, title: &str, content: Markup) -> Response {
        let page = html! {
            (DOCTYPE)
            html lang=(self.say("pt-BR", "en")) {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) " · fiscalhook" }
                    link rel="stylesheet" href="/style.css";
                    link rel="icon" href="/icon.svg";
                }
                body {
                    @if self.session.is_some() { (self.header()) }
                    main id="main" { (content) }
                    @if self.session.is_some() {
                        footer {
                            (self.say(
                                "Horário de Brasília. Atualizado em ",
                                "Brasília time. Updated ",
                            ))
                            (self.time(self.now)) "."
                        }
                    }
                }
            }
        };
        Html(page.into_string()).into_response()
    }

    /// The field that shows a form to be ours.
    pub(super) fn csrf_field(&self) -> Markup {
        html! { input type="hidden" name="csrf" value=[self.session.as_ref().map(|it| &it.csrf)]; }
    }

    fn header(&self) -> Markup {
        let label = self.say("Referência da nota", "Note reference");
        html! {
            a.skip href="#main" { (self.say("Pular para o conteúdo", "Skip to the content")) }
            header { div {
                a.brand href="/" {
                    img src="/icon.svg" alt="" width="28" height="28";
                    "fiscalhook"
                    @if self.app.namespace != "default" {
                        small { (parts::text(&self.app.namespace)) }
                    }
                }
                form.search action="/note" role="search" {
                    input type="search" name="ref" value=(self.field("ref")) required
                        aria-label=(label) placeholder=(label) autocapitalize="off" spellcheck="false";
                    button { (self.say("Buscar", "Search")) }
                }
                form action="/sign-out" method="post" {
                    (self.csrf_field())
                    button.quiet { (self.say("Sair", "Sign out")) }
                }
            } }
        }
    }
}
