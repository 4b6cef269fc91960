SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.fiscalhook_deliveries (
    id bigint NOT NULL,
    event bigint NOT NULL,
    status bigint DEFAULT 0 NOT NULL,
    attempts bigint DEFAULT 0 NOT NULL,
    token bigint DEFAULT 0 NOT NULL,
    due_at bigint NOT NULL,
    created_at bigint NOT NULL,
    last_status bigint,
    endpoint text NOT NULL COLLATE pg_catalog."C",
    last_error text,
    last_response text
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000');
ALTER TABLE public.fiscalhook_deliveries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.fiscalhook_deliveries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.fiscalhook_endpoints (
    "position" bigint NOT NULL,
    active bigint NOT NULL,
    created_at bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    provider text NOT NULL COLLATE pg_catalog."C",
    account text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL,
    events text,
    issuer_cnpj text,
    description text,
    secret bytea NOT NULL
);
ALTER TABLE public.fiscalhook_endpoints ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.fiscalhook_endpoints_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.fiscalhook_outbox (
    "position" bigint NOT NULL,
    token bigint NOT NULL,
    published_at bigint NOT NULL,
    provider text NOT NULL COLLATE pg_catalog."C",
    account text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    body bytea NOT NULL
);
ALTER TABLE public.fiscalhook_outbox ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.fiscalhook_outbox_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.fiscalhook_schema (
    name text NOT NULL,
    version bigint NOT NULL
);
COPY public.fiscalhook_deliveries (id, event, status, attempts, token, due_at, created_at, last_status, endpoint, last_error, last_response) FROM stdin;
2	1	0	0	0	1798229695379	1798229695379	\N	54630ed9-53b8-42be-b943-67a407263601	\N	\N
4	2	0	0	0	1798229695382	1798229695382	\N	54630ed9-53b8-42be-b943-67a407263601	\N	\N
1	1	1	1	0	4951829695390	1798229695379	200	d8286c13-e106-4562-9fca-9e5e19dd1d7d	\N	ok
3	2	2	9	0	4951829696181	1798229695382	500	d8286c13-e106-4562-9fca-9e5e19dd1d7d	HTTP 500	não
\.
COPY public.fiscalhook_endpoints ("position", active, created_at, id, provider, account, url, events, issuer_cnpj, description, secret) FROM stdin;
1	1	1798229695365	d8286c13-e106-4562-9fca-9e5e19dd1d7d	emissornfe	default	http://127.0.0.1:45291/hooks	\N	\N	produção	\\x01baeeb3640b47b8ed92e96d3277c488f61e1be3ab2b7cbbb0cadff9aa31173b604762af85318e2b788240b906d624c086deeae6be3d26146ef5f48a7378874296ca198468b784ce7e45ff254b79a1e1eb7d9d7ca8be48
2	0	1798229695375	54630ed9-53b8-42be-b943-67a407263601	emissornfe	default	http://127.0.0.1:45291/hooks	,nfe.autorizada,	11222333000181	\N	\\x016424be52bf95d1601a39557fd31cf836ed679ffee3a2350beab728a4b6ee765e6f9cee1fe244fd8032972442e6720594c32837b4bc9160cd410a8cd84d86685dd1fa38db833bdbbce3f9fb1b637b42fd0f64d04a27d9
3	1	1798229695377	5cddd538-8df7-422d-a217-904a3fa1f0dd	emissornfe	loja-2	http://127.0.0.1:45291/hooks	\N	\N	\N	\\x01e63cdef4ec31eb14e8e4b4a215471a6af36744fb4a3c91294c3eef92bbf5fe6a8a117218e58267282b5fc296a966e2f9b59f6e5e64d6e8a284f0c4c7c681e88434b3a71a17650976fa92bb3899cae9df27d65fb7809e
\.
COPY public.fiscalhook_outbox ("position", token, published_at, provider, account, id, type, body) FROM stdin;
1	1952031946442662993	1798229695379	emissornfe	default	accepted	nfe.autorizada	\\x7b226964223a226163636570746564222c226576656e746f223a226e66652e6175746f72697a616461222c2263726961646f5f656d223a22323032362d31322d32355432303a31343a35352b30303a3030222c22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22615c75303065375c75303065336f222c226461646f73223a7b22726566223a22615c75303065375c75303065336f227d7d
2	7009146987662570819	1798229695382	emissornfe	default	refused	nfe.autorizada	\\x7b226964223a2272656675736564222c226576656e746f223a226e66652e6175746f72697a616461222c2263726961646f5f656d223a22323032362d31322d32355432303a31343a35352b30303a3030222c22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22615c75303065375c75303065336f222c226461646f73223a7b22726566223a22615c75303065375c75303065336f227d7d
\.
COPY public.fiscalhook_schema (name, version) FROM stdin;
outbox	1
\.
SELECT pg_catalog.setval('public.fiscalhook_deliveries_id_seq', 4, true);
SELECT pg_catalog.setval('public.fiscalhook_endpoints_position_seq', 3, true);
SELECT pg_catalog.setval('public.fiscalhook_outbox_position_seq', 2, true);
ALTER TABLE ONLY public.fiscalhook_deliveries
    ADD CONSTRAINT fiscalhook_deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.fiscalhook_endpoints
    ADD CONSTRAINT fiscalhook_endpoints_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.fiscalhook_outbox
    ADD CONSTRAINT fiscalhook_outbox_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.fiscalhook_outbox
    ADD CONSTRAINT fiscalhook_outbox_provider_account_id_key UNIQUE (provider, account, id);
ALTER TABLE ONLY public.fiscalhook_schema
    ADD CONSTRAINT fiscalhook_schema_pkey PRIMARY KEY (name);
CREATE INDEX fiscalhook_deliveries_due ON public.fiscalhook_deliveries USING btree (endpoint, due_at, id) WHERE (status = 0);
CREATE INDEX fiscalhook_deliveries_event ON public.fiscalhook_deliveries USING btree (event);
CREATE INDEX fiscalhook_deliveries_expiry ON public.fiscalhook_deliveries USING btree (due_at) WHERE (status > 0);
CREATE INDEX fiscalhook_deliveries_history ON public.fiscalhook_deliveries USING btree (endpoint, id);
CREATE INDEX fiscalhook_endpoints_account ON public.fiscalhook_endpoints USING btree (provider, account);
CREATE INDEX fiscalhook_outbox_age ON public.fiscalhook_outbox USING btree (published_at);
ALTER TABLE ONLY public.fiscalhook_deliveries
    ADD CONSTRAINT fiscalhook_deliveries_endpoint_fkey FOREIGN KEY (endpoint) REFERENCES public.fiscalhook_endpoints(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.fiscalhook_deliveries
    ADD CONSTRAINT fiscalhook_deliveries_event_fkey FOREIGN KEY (event) REFERENCES public.fiscalhook_outbox("position");
