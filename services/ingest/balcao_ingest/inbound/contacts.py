"""Finds or makes the contact behind each customer. Callers hold the organization's lock."""

from collections.abc import Sequence
from dataclasses import dataclass

from balcao_ingest import phones
from balcao_ingest.providers.facts import Customer
from balcao_ingest.providers.reading import MAX_NAME_LENGTH
from balcao_ingest.queries import sql
from balcao_runtime.db.pool import Transaction
from balcao_runtime.db.queries import columns
from balcao_runtime.ids import new_id


@dataclass(slots=True)
class _Contact:
    organization_id: str
    id: str
    name: str | None = None
    phone: str | None = None


def _identities(organization_id: str, customer: Customer) -> list[tuple[str, str]]:
    known = {"phone": customer.phone and phones.canonical(customer.phone), "lid": customer.lid}
    return [(organization_id, f"{kind}:{value}") for kind, value in known.items() if value]


async def resolve_contacts(tx: Transaction, customers: Sequence[tuple[str, Customer]]) -> list[str]:
    """Return the contact id for each organization and customer, recording whatever is new about them."""
    identities = [_identities(*pair) for pair in customers]
    organization_ids, names = zip(*{key for keys in identities for key in keys}, strict=True)
    contacts: dict[str, _Contact] = {}
    owners: dict[tuple[str, str], _Contact] = {}
    for organization_id, identity, contact_id, name, phone in await sql.identities_find(
        tx, organization_ids=organization_ids, identities=names
    ):
        contact = contacts.setdefault(contact_id, _Contact(organization_id, contact_id, name, phone))
        owners[organization_id, identity] = contact

    resolved, learned, changed = [], [], {}
    for (organization_id, customer), keys in zip(customers, identities, strict=True):
        found = next((owners[key] for key in keys if key in owners), None)
        contact = found or _Contact(organization_id, new_id())
        name = (customer.name or "").strip()[:MAX_NAME_LENGTH] or contact.name
        phone = contact.phone or customer.phone
        if found is None or (name, phone) != (contact.name, contact.phone):
            contact.name, contact.phone = name, phone
            changed[contact.id] = contact
        for key in keys:
            if key not in owners:
                owners[key] = contact
                learned.append((*key, contact.id))
        resolved.append(contact.id)

    if changed:
        await sql.contacts_upsert(tx, **columns(changed.values(), "organization_id", "id", "name", "phone"))
    if learned:
        organization_ids, names, contact_ids = zip(*learned, strict=True)
        await sql.identities_insert(tx, organization_ids=organization_ids, identities=names, contact_ids=contact_ids)
    return resolved
