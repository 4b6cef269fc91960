// The public names of fiscalhook/edge. ../node/types/edge.d.mts documents them.

import edge from '#edge';

export const { AccessKey, Cnpj, ConfigError, Event, FiscalhookError, VerificationError, Verifier } = edge;
