// How programs say that another service is out of reach, and how they say that it answered.
import { anyOf } from '../patterns.ts';

export const UNREACHABLE = anyOf(
  /connection (?:was )?refused|actively refused|\bE(?:CONNREFUSED|NOTFOUND|AI_AGAIN|TIMEDOUT|HOSTUNREACH|NETUNREACH)\b/,
  /no such host|no route to host|(?:network|host) (?:is )?unreachable|i\/o timeout|server misbehaving|TLS handshake timeout/,
  /name or service not known|failure in name resolution|name does not resolve|nodename nor servname|no address associated with hostname/,
  /could not translate host|(?:could not|unable to|can't|cannot|failed to) resolve (?:host|address)|unknown (?:\w{1,12} ){0,2}host\b/,
  // A bundler says the same of a module, but quotes a path or adds where it looked.
  /(?:could not|unable to|can't|cannot|failed to) resolve '\w[\w.:-]{0,260}'(?! (?:in|from) )/,
  /host not found in (?:upstream|resolver)|failed to lookup address|getaddrinfo.{0,40}failed|\bNXDOMAIN\b|bad address '|No resolvable bootstrap urls/,
  /connect(?:ion)?(?: attempt)? timed out|connect(?:ion)? timeout (?:expired|exceeded)|Client\.Timeout exceeded|dial tcp.{0,100}(?:timeout|timed out)/,
  /(?:UnknownHost|Connect|NoRouteToHost|ConnectTimeout|UnresolvedAddress|MongoTimeout|MongoSocketOpen|RedisConnection|NoHostAvailable|NoNodeAvailable|ConnectionLoss)Exception/,
  /ConnectionRefused|NewConnectionError|ConnectTimeoutError|EndpointConnectionError|ServerSelection(?:Timeout)?Error|NoBrokersAvailable|gaierror/,
  /Communications link failure|The connection attempt failed|server was not found or was not accessible|Can't reach database server/,
  /server selection (?:error|timeout)|run out of available brokers|no reachable servers|No living connections|Timed out waiting for a node assignment/,
  /\b(?:Get|Post|Put|Head) \\?"?https?:\S{1,500} (?:context deadline exceeded|net\/http: request canceled|EOF)|Timed out waiting for connection/,
  /the database system is (?:starting up|shutting down)|:\d{2,5} - no response|code = Unavailable|no healthy upstream|upstream connect error/,
);

/** Says that it could not connect, but not why. It counts unless the same line shows that the other side answered. */
export const COULD_NOT_CONNECT = anyOf(
  /(?:could ?n[o']t|can ?not|can't|unable to|failed to|error (?:while )?(?:trying to )?) ?(?:connect|reach|dial|establish (?:a )?(?:\w{1,12} )?connection)/,
  /(?:(?:not|n't|never) (?:been )?(?:able|possible) to|impossible to) (?:connect|reach|establish (?:a )?(?:\w{1,12} )?connection)/,
  /(?:failed|failure|timeout|timed out) (?:while |when )?connecting|connection (?:\w{1,12} ){0,4}could ?n[o']t be (?:established|made)|(?:could ?n[o']t|can ?not) be reached/,
  /not heard from (?:the )?server|no (?:response|reply|answer) (?:received )?from (?:the |any )?(?:\w{1,16} )?(?:server|host|broker|database)/,
  /connection (?:to .{1,100} )?(?:failed|refused|reset\b)|connect(?:ion)? timeout$|connect(?:ion)? (?:call|attempts) failed|(?:issue|problem|trouble) connecting/,
  // Client libraries name the class of the error, and often say no more.
  /(?:Connect(?:ion)?(?:Acquire)?(?:Timeout|TimedOut|Failure|Reset)?|Unreachable|ReadTimeout|MaxRetr(?:y|iesPerRequest)|ServiceUnavailable)(?:Error|Exception)\b/,
  /connection (?:is )?not available|no connections were made|\bno (?:\w{1,16} ){0,2}(?:servers?|nodes?|hosts?|brokers?|endpoints?) (?:are |is |were )?(?:available|reachable)/,
  /closed the connection unexpectedly|connection (?:terminated|closed) unexpectedly|lost connection to|socket hang up|other side closed/,
  /\b(?:read|download|request) timed out|^curl: \((?:6|7|28|52|56)\)|SocketException \(11\)|\b50[24]:? (?:Bad Gateway|Gateway Time-?out)|currently unable to handle the request/,
  /\b(?:host|server|node|broker|peer) \S{1,260}: (?:timeout|timed out)(?! (?:must|should|is|value)\b)|\bnodedown\b/,
  // A Kafka client's first request is for metadata, so that is what times out when no broker answers.
  /(?:timeout|timed out).{0,30}(?:fetching|updating|requesting) (?:topic|cluster|broker) metadata|failed to update metadata after/,
  /broker may not be available|brokers are down|broker transport failure/,
  /(?:is|was|still) (?:not reachable|unreachable|unavailable)|503 Service Unavailable/,
  /^(?!.{0,2000}cache).{0,2000}context deadline exceeded|SocketTimeoutException|\bECONNRESET\b|Timeout acquiring a connection|PoolTimedOut/,
  /(?:timeout|timed out|gave up|giving up).{0,30}waiting (?:\d{1,5} seconds )?for (?!the condition|caches? |.{0,30}caches? to)/,
);

/** The other side is there, and has no room for one more. */
export const OVERLOADED = anyOf(
  /too many (?:connections|clients)|remaining connection slots are reserved|max(?:imum)? number of clients reached|no more connections allowed/,
  /max_user_connections|ER_CON_COUNT_ERROR|connection limit (?:exceeded|reached)|too many open connections/,
);

/** A later try got through. */
export const GOT_THROUGH = anyOf(
  /(?<!\bnot |\bnever |n't |\bbe )\b(?:re)?connected\b|connection (?:\w{1,12} ){0,3}(?<!not |be )(?:established|succeeded|successful)/,
  /\b(?:is|are) (?:now )?(?:up|available|reachable|ready)(?:[.!,]| -|$)/,
);

/** The other side answered and said no, or the program never got as far as trying. */
export const ANSWERED = anyOf(
  /authenticat\w{1,4} (?:failed|required|error)|auth(?:entication)? fail|access denied|ACCESS[_-]REFUSED|login failed|\bNOAUTH\b|WRONGPASS|bad auth/,
  /unauthori[sz]ed|forbidden|not authorized|invalid (?:\w{1,12} )?(?:value|password|credentials|dsn|port|uri|url|connection string)|pg_hba\.conf/,
  /unknown database|(?:database|role) \S{1,80} does not exist|x509|certificate|PKIX|SSL is not enabled|cannot parse|missing port|unsupported protocol/,
);
