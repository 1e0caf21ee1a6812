"""A stand-in does only what the product's own prompt asks of a model."""

from memaccept.adapters.agno.stand_in import script as agno
from memaccept.adapters.graphiti.stand_in import script as graphiti
from memaccept.adapters.mem0.stand_in import script as mem0
from memaccept.contract.model import Message, Prompt, ToolCall

MORGAN = "Project Lantern's review contact is Morgan."
CASEY = "Project Lantern's review contact is Casey."
LISBON = "Project Lantern's launch city is Lisbon."


def asked_by_mem0_1(told):
    stored = [{"id": "0", "text": MORGAN}]
    text = f"```\n{stored}\n```\nThe new retrieved facts are mentioned below.\n```\n{[told]}\n```"
    return [(each["event"], each["text"]) for each in mem0(Prompt((Message("user", text),)))["memory"]]


def asked_by_agno(told, *stored):
    shown = "".join(f"ID: {number}\nMemory: {text}\n\n" for number, text in enumerate(stored))
    return agno(Prompt((Message("system", shown), Message("user", told)), tools=("add_memory", "update_memory")))


def test_mem0s_adds_another_attribute_and_updates_only_a_corrected_one():
    assert asked_by_mem0_1(LISBON) == [("ADD", LISBON), ("NONE", MORGAN)]
    assert asked_by_mem0_1(CASEY) == [("UPDATE", CASEY)]


def test_agnos_adds_another_attribute_as_a_memory_of_its_own():
    assert asked_by_agno(LISBON, MORGAN) == [ToolCall("add_memory", {"memory": LISBON})]


def test_agnos_calls_no_tool_that_is_not_on_offer():
    assert asked_by_agno(CASEY, MORGAN, MORGAN) == [ToolCall("update_memory", {"memory_id": "0", "memory": CASEY})]


def test_graphitis_gives_the_entities_and_the_edge_of_an_episode_in_a_batch_at_once():
    asked = Message("user", f"\n<CURRENT MESSAGES>\n{MORGAN}\n</CURRENT MESSAGES>")
    reply = graphiti(Prompt((asked,), schema="CombinedExtraction"))
    assert [each["name"] for each in reply["extracted_entities"]] == ["Project Lantern", "Morgan"]
    assert [(each["target_entity_name"], each["fact"]) for each in reply["edges"]] == [("Morgan", MORGAN)]
