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
2	1	0	0	0	1798370327364	1798370327364	\N	80668ff8-9885-4bb4-953c-41f48b239951	\N	\N
4	2	0	0	0	1798370327373	1798370327373	\N	80668ff8-9885-4bb4-953c-41f48b239951	\N	\N
1	1	1	1	0	4951970327378	1798370327364	200	1f1fbfc5-556d-4da3-95b8-5273c7a25985	\N	ok
3	2	2	9	0	4951970328147	1798370327373	500	1f1fbfc5-556d-4da3-95b8-5273c7a25985	HTTP 500	não
\.
COPY public.fiscalhook_endpoints ("position", active, created_at, id, provider, account, url, events, issuer_cnpj, description, secret) FROM stdin;
1	1	1798370327323	1f1fbfc5-556d-4da3-95b8-5273c7a25985	emissornfe	default	http://127.0.0.1:43675/hooks	\N	\N	produção	\\x01797d2c438e62b2416536cdb41b0b70c70022862f98b5e72846832de445c505d867c6985459ac7b93fc3978819fc493f623e2a1303e51715b7f2dd8dd2b7cf99ce2c2bbb53ca88ab2c3fa31d0a8cc10a5d5c6622d32a3
2	0	1798370327356	80668ff8-9885-4bb4-953c-41f48b239951	emissornfe	default	http://127.0.0.1:43675/hooks	,nfe.autorizada,	11222333000181	\N	\\x0166349e067ecddfbc4b96dbc62adc9b61e88ec73c0727b905324cdf2611f850909194e43a09d2910fa8420d07d2bf5ed68bc52e1567c930389c854984f84e6c958df73cf3800105e7c384e708ea0f72d13865a3989872
3	1	1798370327360	971478aa-71cf-4bd5-8f36-8610c06ec96c	emissornfe	loja-2	http://127.0.0.1:43675/hooks	\N	\N	\N	\\x01d6aa95a75f4b74a198617111210e4e13ac292f66fba499b1019ee9350c2c14c6f8cfa27eef946e9fcd3eff192561214122fa411256583ea906df57d66c474b4e0639c79da8c0fffacda36ee77289f3f85eee5c3eda3f
\.
COPY public.fiscalhook_outbox ("position", token, published_at, provider, account, id, type, body) FROM stdin;
1	5015730650418036355	1798370327364	emissornfe	default	accepted	nfe.autorizada	\\x7b226964223a226163636570746564222c226576656e746f223a226e66652e6175746f72697a616461222c2263726961646f5f656d223a22323032362d31322d32375431313a31383a34372b30303a3030222c22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22615c75303065375c75303065336f222c226461646f73223a7b22726566223a22615c75303065375c75303065336f227d7d
2	1463220913264107907	1798370327373	emissornfe	default	refused	nfe.autorizada	\\x7b226964223a2272656675736564222c226576656e746f223a226e66652e6175746f72697a616461222c2263726961646f5f656d223a22323032362d31322d32375431313a31383a34372b30303a3030222c22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22615c75303065375c75303065336f222c226461646f73223a7b22726566223a22615c75303065375c75303065336f227d7d
\.
COPY public.fiscalhook_schema (name, version) FROM stdin;
outbox	1
outbox:applied	2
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
