"""What a test must know to reach each of the nine providers."""

# It is also Base64, which Standard Webhooks needs.
SECRET = "whsec_b25seSBmb3IgdGhlIHRlc3Rz"
AUTHORIZATIONS = {
    "emissornfe": "nfe.autorizada",
    "emitza": "nfe.authorized",
    "focusnfe": "autorizado",
    "bling": "invoice.updated",
    "asaas": "INVOICE_AUTHORIZED",
    "nfeio": "issued_successfully",
    "spedy": "invoice.authorized",
    "plugnotas": "CONCLUIDO",
    "enotas": "Autorizada",
}
TOKENS = ("focusnfe", "asaas", "plugnotas", "enotas")


def header_of(provider):
    return "X-Chave" if provider == "plugnotas" else None


def options(provider):
    """The command's options for it."""
    header = header_of(provider)
    return ["--provider", provider, *(["--header", header] if header else [])]
