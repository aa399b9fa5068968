// A uid is the space's name, a slash and an id. Every indexed key starts with the space's name or is an id,
// so one single-property index serves both equality and ranges within a space.
CREATE CONSTRAINT kg_storeformat_name IF NOT EXISTS FOR (n:StoreFormat) REQUIRE n.name IS UNIQUE;
CREATE CONSTRAINT kg_space_name IF NOT EXISTS FOR (n:Space) REQUIRE n.name IS UNIQUE;
CREATE CONSTRAINT kg_apikey_id IF NOT EXISTS FOR (n:ApiKey) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT kg_change_uid IF NOT EXISTS FOR (n:Change) REQUIRE n.uid IS UNIQUE;
CREATE CONSTRAINT kg_event_uid IF NOT EXISTS FOR (n:Event) REQUIRE n.uid IS UNIQUE;
CREATE CONSTRAINT kg_claim_uid IF NOT EXISTS FOR (n:Claim) REQUIRE n.uid IS UNIQUE;
CREATE CONSTRAINT kg_knowledge_uid IF NOT EXISTS FOR (n:Knowledge) REQUIRE n.uid IS UNIQUE;
CREATE CONSTRAINT kg_memory_uid IF NOT EXISTS FOR (n:Memory) REQUIRE n.uid IS UNIQUE;
CREATE CONSTRAINT kg_entity_uid IF NOT EXISTS FOR (n:Entity) REQUIRE n.uid IS UNIQUE;
CREATE CONSTRAINT kg_name_uid IF NOT EXISTS FOR (n:Name) REQUIRE n.uid IS UNIQUE;
CREATE CONSTRAINT kg_predicate_uid IF NOT EXISTS FOR (n:Predicate) REQUIRE n.uid IS UNIQUE;
CREATE CONSTRAINT kg_conflict_uid IF NOT EXISTS FOR (n:Conflict) REQUIRE n.uid IS UNIQUE;
CREATE CONSTRAINT kg_slot_uid IF NOT EXISTS FOR (n:Slot) REQUIRE n.uid IS UNIQUE;

CREATE INDEX kg_change_idempotency IF NOT EXISTS FOR (n:Change) ON (n.idempotency);
CREATE INDEX kg_event_key IF NOT EXISTS FOR (n:Event) ON (n.key);
CREATE INDEX kg_claim_page IF NOT EXISTS FOR (n:Claim) ON (n.page);
CREATE INDEX kg_claim_subject IF NOT EXISTS FOR (n:Claim) ON (n.subject);
CREATE INDEX kg_claim_object IF NOT EXISTS FOR (n:Claim) ON (n.object);
CREATE INDEX kg_claim_held_key IF NOT EXISTS FOR (n:Claim) ON (n.held_key);
CREATE INDEX kg_claim_rejection IF NOT EXISTS FOR (n:Claim) ON (n.rejection);
CREATE INDEX kg_knowledge_key IF NOT EXISTS FOR (n:Knowledge) ON (n.key);
CREATE INDEX kg_knowledge_rivalry IF NOT EXISTS FOR (n:Knowledge) ON (n.rivalry);
CREATE INDEX kg_memory_key IF NOT EXISTS FOR (n:Memory) ON (n.key);
CREATE INDEX kg_entity_lookup IF NOT EXISTS FOR (n:Entity) ON (n.lookup);
CREATE INDEX kg_name_lookup IF NOT EXISTS FOR (n:Name) ON (n.lookup);
CREATE INDEX kg_conflict_rivalry IF NOT EXISTS FOR (n:Conflict) ON (n.rivalry);
CREATE CONSTRAINT kg_served_uid IF NOT EXISTS FOR (n:Served) REQUIRE n.uid IS UNIQUE;
CREATE INDEX kg_served_expiry IF NOT EXISTS FOR (n:Served) ON (n.expiry);
CREATE INDEX kg_served_session_start IF NOT EXISTS FOR (n:Served) ON (n.session_start);
CREATE CONSTRAINT kg_job_uid IF NOT EXISTS FOR (n:Job) REQUIRE n.uid IS UNIQUE;
CREATE INDEX kg_job_due IF NOT EXISTS FOR (n:Job) ON (n.due);
CREATE INDEX kg_job_gathering IF NOT EXISTS FOR (n:Job) ON (n.gathering);
CREATE INDEX kg_change_run IF NOT EXISTS FOR (n:Change) ON (n.run);
CREATE CONSTRAINT kg_use_uid IF NOT EXISTS FOR (n:Use) REQUIRE n.uid IS UNIQUE;
CREATE INDEX kg_use_changed IF NOT EXISTS FOR (n:Use) ON (n.changed);
CREATE CONSTRAINT kg_erasure_uid IF NOT EXISTS FOR (n:Erasure) REQUIRE n.uid IS UNIQUE;
