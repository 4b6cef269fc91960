"""The events of a run, and the true history of each note. The seed decides all of it."""

from dataclasses import dataclass

# EmissorNFe's events have ids, Focus NFe's have none, and Asaas's may have either.
TYPES = {
    "emissornfe": {
        "pending": "nfe.pendente",
        "rejected": "nfe.rejeitada",
        "authorized": "nfe.autorizada",
        "denied": "nfe.denegada",
        "cancelled": "nfe.cancelada",
    },
    "focusnfe": {
        "pending": "processando_autorizacao",
        "rejected": "erro_autorizacao",
        "authorized": "autorizado",
        "denied": "denegado",
        "cancelled": "cancelado",
    },
    "asaas": {
        "pending": "INVOICE_CREATED",
        "rejected": "INVOICE_ERROR",
        "authorized": "INVOICE_AUTHORIZED",
        "cancelled": "INVOICE_CANCELED",
    },
}
# Each is in the order in which it happened.
HISTORIES = [
    ["authorized"],
    ["pending", "authorized"],
    ["rejected", "authorized"],
    ["authorized", "cancelled"],
    ["pending", "denied"],
    ["pending", "rejected", "authorized", "cancelled"],
]
ISSUER = "11222333000181"
SHUFFLE_DISTANCE = 200
# About this many handlers of a run fork a child.
FORKS = 40


@dataclass(frozen=True, slots=True)
class Planned:
    site: int
    provider: str
    ref: str
    step: int
    kind: str
    second: int
    is_last: bool
    has_id: bool
    # EmissorNFe's are sent once here: each shop's second webhook doubles its authorizations.
    copies: int
    failure: str | None
    forks: bool

    @property
    def name(self):
        return f"{self.ref}-{self.step}"

    @property
    def is_settled(self):
        return self.kind not in ("pending", "rejected")

    def body(self, copy):
        type = TYPES[self.provider][self.kind]
        note = {"caso": self.name, "falha": self.failure, "bifurca": self.forks}
        if self.provider == "focusnfe":
            return {**note, "ref": self.ref, "cnpj_emitente": ISSUER, "status": type}
        if self.provider == "emissornfe":
            note |= {"ref": self.ref, "ambiente": "homologacao", "cnpj_emitente": ISSUER}
            created_at = f"2026-10-04T15:50:{self.second:02}+00:00"
            return {"id": self.name, "evento": type, "criado_em": created_at, "dados": note}
        # A settled state's second copy has an id of its own.
        id = {"id": f"{self.name}-{copy * self.is_settled}"} if self.has_id else {}
        note |= {"id": f"inv_{self.ref}", "externalReference": self.ref}
        created_at = f"2026-10-04 12:50:{self.second:02}"
        return {**id, "event": type, "dateCreated": created_at, "invoice": note}


def make(random, count, sites):
    """Exactly `count` events."""
    events = []
    while len(events) < count:
        site, provider = random.randrange(sites), random.choice(list(TYPES))
        histories = [history for history in HISTORIES if set(history) <= set(TYPES[provider])]
        history = random.choice(histories)[: count - len(events)]
        # Two states in one second are the hardest to order.
        gap = random.choice([0, 1]) if len(history) == 2 else 1
        ref = f"order-{len(events)}"
        events += [
            Planned(
                site,
                provider,
                ref,
                step,
                kind,
                second=step * gap,
                is_last=step == len(history) - 1,
                has_id=provider == "emissornfe" or (provider == "asaas" and random.random() < 0.5),
                copies=1 + (provider != "emissornfe" and random.random() < 0.2),
                failure=random.choices([None, "before", "after"], [96, 2, 2])[0],
                forks=random.random() < FORKS / count,
            )
            for step, kind in enumerate(history)
        ]
    return events


def shuffled(random, events):
    """Each copy of each event, as a pair of the two, in the order in which to send them."""
    copies = [(event, copy) for event in events for copy in range(event.copies)]
    places = [at + random.uniform(0, SHUFFLE_DISTANCE) for at in range(len(copies))]
    return [copies[at] for at in sorted(range(len(copies)), key=places.__getitem__)]
