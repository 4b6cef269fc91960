//! The OpenAPI document, from the same tables as the routes and their bodies.

use fiscalhook::Kind;
use serde_json::{Map, Value, json};

use super::dialect::{
    DELIVERY, Dialect, Field, IDENTITY, PROBLEM, PUBLISHED, SECRET, SETTINGS, STATUSES,
};
use super::route::Route;

pub fn document(dialect: Dialect, routes: &[Route]) -> Value {
    let mut paths = json!({});
    for route in routes.iter().filter(|route| !dialect.pick(route.paths).is_empty()) {
        paths[dialect.pick(route.paths)][route.method.as_str().to_lowercase()] =
            operation(dialect, route);
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": format!("fiscalhook serve, as {}", dialect.provider), "version": env!("CARGO_PKG_VERSION")},
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas(dialect),
        },
    })
}

fn operation(dialect: Dialect, route: &Route) -> Value {
    let content = |name: &str| json!({"application/json": {"schema": reference(name)}});
    let (request, response) = route.schemas;
    let mut success = json!({"description": "Done"});
    if !response.is_empty() {
        success["content"] = content(response);
    }
    let mut operation = json!({
        "summary": route.summary,
        "responses": {
            route.status.to_string(): success,
            "default": {"description": "A refusal or a failure", "content": content("Problem")},
        },
    });
    if !request.is_empty() {
        operation["requestBody"] = json!({"required": true, "content": content(request)});
    }
    if !route.is_public {
        operation["security"] = json!([{"token": []}]);
        operation["parameters"] = parameters(dialect, route);
    }
    operation
}

fn parameters(dialect: Dialect, route: &Route) -> Value {
    let (path, (_, response)) = (dialect.pick(route.paths), route.schemas);
    let statuses = STATUSES.map(|(_, names)| dialect.pick(names));
    let all = [
        (
            true,
            "X-Account",
            "header",
            json!({"type": "string", "default": "default", "maxLength": 100}),
        ),
        (path.contains("{id}"), "id", "path", json!({"type": "string"})),
        (path.contains("{ref}"), "ref", "path", json!({"type": "string"})),
        (path.contains("{ref}"), "cnpj_emitente", "query", json!({"type": "string"})),
        (path.contains("{entrega}"), "entrega", "path", json!({"type": "integer"})),
        (
            matches!(response, "Webhooks" | "Deliveries"),
            "page",
            "query",
            json!({"type": "integer", "minimum": 1}),
        ),
        (response == "Deliveries", "status", "query", json!({"enum": statuses})),
    ];
    let used = all.into_iter().filter(|&(is_used, ..)| is_used);
    used.map(|(_, name, place, schema)| json!({"name": name, "in": place, "required": place == "path", "schema": schema}))
        .collect()
}

fn schemas(dialect: Dialect) -> Value {
    let is_publishable = |name: &&str| bridge::kind_of(dialect.provider, name) != Kind::Test;
    let types: Vec<_> = dialect.provider.event_types().filter(is_publishable).collect();
    let is_subscribable =
        |name: &&str| is_publishable(name) || bridge::can_subscribe_to_test(dialect.provider);
    let subscribable: Vec<_> = dialect.provider.event_types().filter(is_subscribable).collect();
    let properties = |fields: &[Field]| {
        let schema = |&(_, kind): &Field| match kind.strip_suffix('?') {
            Some("array") => {
                json!({"type": ["array", "null"], "items": {"enum": subscribable}, "minItems": 1})
            }
            Some(kind) => json!({"type": [kind, "null"]}),
            None => json!({"type": kind}),
        };
        dialect.object(fields, fields.iter().map(schema))
    };
    let input = |properties: Map<_, _>, required: &[&str]| json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    let output = |fields: &[&[Field]]| {
        let properties = properties(&fields.concat());
        json!({"type": "object", "required": properties.keys().collect::<Vec<_>>(), "properties": properties})
    };
    let page = |item| {
        let properties = json!({
            "data": {"type": "array", "items": reference(item)},
            "links": {"type": "object", "required": ["first", "last", "prev", "next"]},
            "meta": {"type": "object", "required": ["current_page", "last_page", "per_page", "total"]},
        });
        json!({"type": "object", "required": ["data", "links", "meta"], "properties": properties})
    };

    let [type_key, data_key] = dialect.pick([["evento", "dados"], ["event", "data"]]);
    let mut envelope = properties(&[
        (["id", "id"], "string?"),
        (["criado_em", "createdAt"], "string?"),
        (["cnpj_emitente", ""], "string?"),
        (["dados", "data"], "object"),
    ]);
    let code = json!({"type": ["string", "integer", "null"]});
    envelope.extend(
        dialect.object(&[(["ref", ""], ""), (["evento_id", ""], "")], [code.clone(), code]),
    );
    envelope.insert(type_key.into(), json!({"enum": types}));

    let mut changes = properties(&SETTINGS);
    let ignored = IDENTITY.map(|(_, kind)| json!({"type": kind, "description": "Ignored"}));
    changes.extend(dialect.object(&IDENTITY, ignored));

    json!({
        "NewWebhook": input(properties(&SETTINGS), &["url"]),
        "Changes": input(changes, &[]),
        "Event": input(envelope, &[type_key, data_key]),
        "Webhook": output(&[&IDENTITY, &SETTINGS]),
        "WebhookWithSecret": output(&[&[SECRET], &IDENTITY, &SETTINGS]),
        "Webhooks": page("Webhook"),
        "Delivery": output(&[&DELIVERY]),
        "Deliveries": page("Delivery"),
        "Published": output(&[&PUBLISHED]),
        "Note": {
            "type": "object",
            "description": format!("The `{data_key}` of the event that has the note's latest state"),
            "required": dialect.pick([json!([]), json!(["id", "status"])]),
        },
        "Problem": output(&[&PROBLEM]),
        "Object": {"type": "object"},
    })
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}
