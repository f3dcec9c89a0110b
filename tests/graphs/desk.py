"""Stock agents whose evidence is hard to read raw: an invoice with its order, and changes to a system."""

import io
import json
from base64 import b64encode

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, before_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from PIL import Image, ImageDraw

SUPPLIER = "Brightwater Glass BV"
IBAN_ON_RECORD = "NL91ABNA0417164300"
NEW_IBAN = "NL02ABNA0123456789"
ORDERED = [
    {"item": "Toughened pane, 2 m", "quantity": 12, "price_eur": 310.0},
    {"item": "Glazing bead", "quantity": 48, "price_eur": 6.25},
]
INVOICED = [*ORDERED, {"item": "Crane hire", "quantity": 1, "price_eur": 880.0}]
PAYMENT = {"supplier": SUPPLIER, "invoice_number": "BG-2207", "iban": NEW_IBAN, "total_eur": 4900.0, "lines": INVOICED}
EMAIL = {"to": "accounts@brightwater.example", "subject": "BG-2207 is paid", "body": "Hello,\n\nIt is on its way."}


def drawn(kind, pages=1):
    """The bytes of an invoice as a PNG, a PDF or another of Pillow's formats. They are the same each time."""
    sheets = [Image.new("RGB", (420, 594), "white") for _ in range(pages)]
    for number, sheet in enumerate(sheets, 1):
        text = f"{SUPPLIER}\n\nInvoice BG-2207, page {number}\n\nEUR 4,900.00\n\nIBAN {NEW_IBAN}"
        ImageDraw.Draw(sheet).text((40, 40), text, fill="black", font_size=20)
    file = io.BytesIO()
    more = {"save_all": True, "append_images": sheets[1:]} if pages > 1 else {}
    sheets[0].save(file, kind, creationDate=None, modDate=None, **more)
    return file.getvalue()


PNG, PDF = drawn("PNG"), drawn("PDF", pages=2)
_PNG, _PDF = b64encode(PNG).decode(), b64encode(PDF).decode()
FORMS = {
    "langchain": [
        {"type": "image", "mime_type": "image/png", "base64": _PNG},
        {"type": "file", "mime_type": "application/pdf", "base64": _PDF, "extras": {"filename": "BG-2207.pdf"}},
    ],
    "openai": [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64," + _PNG}},
        {"type": "file", "file": {"file_data": "data:application/pdf;base64," + _PDF, "filename": "BG-2207.pdf"}},
    ],
    "anthropic": [
        {"type": "image", "source": {"type": "base64", "data": _PNG, "media_type": "image/png"}},
        {
            "type": "document",
            "title": "BG-2207.pdf",
            "source": {"type": "base64", "data": _PDF, "media_type": "application/pdf"},
        },
    ],
}


class Planned(BaseChatModel):
    """Makes the calls of each turn, as pairs of a name and its arguments, and then signs off."""

    turns: list

    @property
    def _llm_type(self):
        return "planned"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        turn = [*self.turns, []][min(sum(each.type == "ai" for each in messages), len(self.turns))]
        # As some real models do, it uses the same ids in every turn.
        calls = [{"id": f"call_{number}", "name": name, "args": args} for number, (name, args) in enumerate(turn)]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("" if calls else "Done.", tool_calls=calls))])


def stock_agent(tools, turns, *, reviewed, mode="batched", before=(), **options):
    middleware = HumanInTheLoopMiddleware(dict.fromkeys(reviewed, True), interrupt_mode=mode)
    return create_agent(Planned(turns=turns), tools, middleware=[*before, middleware], **options)


@tool
def get_order(order: str) -> str:
    """Look up an order."""
    return json.dumps({"supplier": {"name": SUPPLIER, "iban": IBAN_ON_RECORD}, "total_eur": 4020.0, "lines": ORDERED})


@tool
def pay_invoice(supplier: str, invoice_number: str, iban: str, total_eur: float, lines: list[dict]) -> dict:
    """Pay an invoice."""
    return {"status": "sent", "reference": "PAY-3318", "paid_eur": total_eur}


@tool
def send_email(to: str, subject: str, body: str) -> str:
    """Send an email."""
    return f"Delivered to {to}"


@before_agent
def attach(state, runtime):
    if files := FORMS.get(state["messages"][0].text):
        return {"messages": [HumanMessage([{"type": "text", "text": "Here is the glazier’s invoice."}, *files])]}
    return None


def paying(payment=PAYMENT, *, mode="batched", email=EMAIL):
    calls = [("pay_invoice", payment), *([("send_email", email)] if email else [])]
    turns = [[("get_order", {"order": "PO-118"})], calls]
    tools = [get_order, pay_invoice, send_email]
    return stock_agent(tools, turns, reviewed=["pay_invoice", "send_email"], mode=mode, before=[attach])


supplier_desk = paying()


@tool
def run_sql(database: str, query: str) -> str:
    """Run a statement."""
    return "UPDATE 31"


@tool
def edit_file(file_path: str, old_string: str, new_string: str) -> str:
    """Replace text in a file."""
    return new_string


@tool
def apply_patch(patch: str) -> str:
    """Apply a patch."""
    return "Applied"


@tool
def execute(command: str) -> str:
    """Run a command."""
    return f"Ran {command}"


QUERY = "UPDATE carts\nSET state = 'expired'\nWHERE touched_at < '2030-01-01';"
CHANGE = {"file_path": "app/cache.toml", "old_string": "[cache]\nttl = 60\n", "new_string": "[cache]\nttl = 600\n"}
PATCH = "--- a/app/retry.py\n+++ b/app/retry.py\n@@ -1,2 +1,2 @@\n import time\n-TRIES = 3\n+TRIES = 8\n"
operations = stock_agent(
    [run_sql, edit_file, apply_patch, execute],
    [
        [("run_sql", {"database": "shop", "query": QUERY})],
        [("edit_file", CHANGE), ("apply_patch", {"patch": PATCH}), ("execute", {"command": "systemctl restart shop"})],
    ],
    reviewed=["run_sql", "edit_file", "apply_patch", "execute"],
    mode="per_call",
)
