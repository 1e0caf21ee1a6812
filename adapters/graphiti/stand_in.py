"""Graphiti asks for a text's entities and edges, for which of them it has already, and for which edges are outdated."""

import json
from ast import literal_eval

from memaccept.candidates.statements import joined, statements
from memaccept.contract.model import Prompt, Reply


def script(prompt: Prompt) -> Reply:
    def part(tag: str) -> str:
        """The prompt's examples use the same tags, and come after the real thing."""
        return prompt.said("user").partition(f"\n<{tag}>\n")[2].partition(f"\n</{tag}>")[0]

    match prompt.schema:
        case "ExtractedEntities":
            return {"extracted_entities": _entities(part("CURRENT MESSAGE"))}
        case "CombinedExtraction":  # A batch asks for both at once, and for the dates afterwards.
            told = part("CURRENT MESSAGES")
            return {"extracted_entities": _entities(told), "edges": _edges(told)}
        case "BatchEdgeTimestamps":
            facts = json.loads(part("FACTS"))
            return {"timestamps": [{"valid_at": each["reference_time"], "invalid_at": None} for each in facts]}
        case "NodeResolutions":
            known = {each["name"]: each["candidate_id"] for each in json.loads(part("EXISTING ENTITIES"))}
            resolutions = [
                {"id": each["id"], "name": each["name"], "duplicate_candidate_id": known.get(each["name"], -1)}
                for each in json.loads(part("ENTITIES"))
            ]
            return {"entity_resolutions": resolutions}
        case "ExtractedEdges":
            dates = {"valid_at": part("REFERENCE_TIME").partition("  #")[0], "invalid_at": None}
            return {"edges": [edge | dates for edge in _edges(part("CURRENT_MESSAGE"))]}
        case "EdgeDuplicate":
            [new] = statements(part("NEW FACT"))
            alike = literal_eval(part("EXISTING FACTS"))
            others = literal_eval(part("FACT INVALIDATION CANDIDATES"))
            outdated = [each["idx"] for each in alike + others if any(map(new.contradicts, statements(each["fact"])))]
            same = [each["idx"] for each in alike if new in statements(each["fact"])]
            return {"duplicate_facts": same, "contradicted_facts": outdated}
        case "SummarizedEntities":
            episodes = json.loads((part("EPISODES") or part("MESSAGES")).rpartition("\n")[2])
            return {"summaries": [_summary(entity, episodes) for entity in json.loads(part("ENTITIES"))]}
    return None


def _entities(text: str) -> list[dict[str, object]]:
    names = [name for each in statements(text) for name in (each.subject, each.value)]
    return [{"name": name, "entity_type_id": 0, "episode_indices": [0]} for name in dict.fromkeys(names)]


def _edges(text: str) -> list[dict[str, object]]:
    return [
        {
            "source_entity_name": each.subject,
            "target_entity_name": each.value,
            "fact": each.text,
            "relation_type": each.attribute.upper().replace(" ", "_"),
            "episode_indices": [0],
        }
        for each in statements(text)
    ]


def _summary(entity: dict[str, str], episodes: str) -> dict[str, str]:
    told = [line for line in episodes.splitlines() if line and not line.startswith("[Episode")]
    about = [each for each in statements(" ".join([entity["summary"], *told])) if entity["name"] in each.text]
    return {"name": entity["name"], "summary": joined(list({each.topic: each for each in about}.values()))}
