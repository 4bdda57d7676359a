CREATE TABLE `__new_daily_rules` (
	`hour` integer NOT NULL,
	`team` text NOT NULL,
	`op` text NOT NULL,
	`rule` text NOT NULL,
	`layer` text DEFAULT 'fleet' NOT NULL,
	`enforced` real NOT NULL,
	`suppressed` real NOT NULL,
	`exceptions` real DEFAULT 0 NOT NULL,
	`overrides` real DEFAULT 0 NOT NULL,
	`reports` real DEFAULT 0 NOT NULL,
	PRIMARY KEY(`hour`, `team`, `op`, `rule`, `layer`)
);
--> statement-breakpoint
INSERT INTO `__new_daily_rules`("hour", "team", "op", "rule", "enforced", "suppressed", "exceptions", "overrides", "reports") SELECT "hour", "team", "op", "rule", "enforced", "suppressed", "exceptions", "overrides", "reports" FROM `daily_rules`;--> statement-breakpoint
DROP TABLE `daily_rules`;--> statement-breakpoint
ALTER TABLE `__new_daily_rules` RENAME TO `daily_rules`;--> statement-breakpoint
CREATE TABLE `__new_hourly_rules` (
	`hour` integer NOT NULL,
	`team` text NOT NULL,
	`op` text NOT NULL,
	`rule` text NOT NULL,
	`layer` text DEFAULT 'fleet' NOT NULL,
	`enforced` real NOT NULL,
	`suppressed` real NOT NULL,
	`exceptions` real DEFAULT 0 NOT NULL,
	`overrides` real DEFAULT 0 NOT NULL,
	`reports` real DEFAULT 0 NOT NULL,
	PRIMARY KEY(`hour`, `team`, `op`, `rule`, `layer`)
);
--> statement-breakpoint
INSERT INTO `__new_hourly_rules`("hour", "team", "op", "rule", "enforced", "suppressed", "exceptions", "overrides", "reports") SELECT "hour", "team", "op", "rule", "enforced", "suppressed", "exceptions", "overrides", "reports" FROM `hourly_rules`;--> statement-breakpoint
DROP TABLE `hourly_rules`;--> statement-breakpoint
ALTER TABLE `__new_hourly_rules` RENAME TO `hourly_rules`;--> statement-breakpoint
-- The totals counted the hits of users' and repositories' own policies as the fleet's. The records tell them apart.
CREATE TABLE own_hits AS
SELECT at - (at % 3600000 + 3600000) % 3600000 AS hour, at - (at % 86400000 + 86400000) % 86400000 AS day,
	ifnull(team, '') AS team, body ->> 'op' AS op, ifnull(rule, '') AS rule, body ->> 'layer' AS layer,
	total(body ->> 'suppressed' IS NOT 1) AS enforced, total(body ->> 'suppressed' IS 1) AS suppressed
FROM records WHERE kind = 'reject' AND body ->> 'layer' NOT IN ('', 'fleet') GROUP BY 1, 3, 4, 5, 6;--> statement-breakpoint
INSERT INTO hourly_rules (hour, team, op, rule, layer, enforced, suppressed)
SELECT hour, team, op, rule, layer, total(enforced), total(suppressed) FROM own_hits GROUP BY 1, 2, 3, 4, 5;--> statement-breakpoint
UPDATE hourly_rules SET enforced = max(0, hourly_rules.enforced - own.enforced), suppressed = max(0, hourly_rules.suppressed - own.suppressed)
FROM (SELECT hour AS start, team, op, rule, total(enforced) AS enforced, total(suppressed) AS suppressed FROM own_hits GROUP BY 1, 2, 3, 4) AS own
WHERE (hourly_rules.hour, hourly_rules.team, hourly_rules.op, hourly_rules.rule, hourly_rules.layer) = (own.start, own.team, own.op, own.rule, 'fleet');--> statement-breakpoint
DELETE FROM hourly_rules WHERE enforced + suppressed + exceptions + overrides + reports = 0;--> statement-breakpoint
INSERT INTO daily_rules (hour, team, op, rule, layer, enforced, suppressed)
SELECT day, team, op, rule, layer, total(enforced), total(suppressed) FROM own_hits GROUP BY 1, 2, 3, 4, 5;--> statement-breakpoint
UPDATE daily_rules SET enforced = max(0, daily_rules.enforced - own.enforced), suppressed = max(0, daily_rules.suppressed - own.suppressed)
FROM (SELECT day AS start, team, op, rule, total(enforced) AS enforced, total(suppressed) AS suppressed FROM own_hits GROUP BY 1, 2, 3, 4) AS own
WHERE (daily_rules.hour, daily_rules.team, daily_rules.op, daily_rules.rule, daily_rules.layer) = (own.start, own.team, own.op, own.rule, 'fleet');--> statement-breakpoint
DELETE FROM daily_rules WHERE enforced + suppressed + exceptions + overrides + reports = 0;--> statement-breakpoint
DROP TABLE own_hits;--> statement-breakpoint
CREATE TABLE `__new_rules_fired` (
	`rule` text NOT NULL,
	`team` text DEFAULT '' NOT NULL,
	`hour` integer NOT NULL,
	PRIMARY KEY(`rule`, `team`)
);
--> statement-breakpoint
INSERT INTO `__new_rules_fired` (rule, team, hour)
SELECT rule, team, max(hour) FROM hourly_rules
WHERE rule != '' AND layer = 'fleet' AND enforced + suppressed > 0 GROUP BY rule, team;--> statement-breakpoint
-- A rule whose totals have expired did fire, though in which team is no longer known.
INSERT INTO `__new_rules_fired` (rule, hour)
SELECT rule, hour FROM rules_fired WHERE rule NOT IN (SELECT rule FROM hourly_rules WHERE enforced + suppressed > 0);--> statement-breakpoint
DROP TABLE `rules_fired`;--> statement-breakpoint
ALTER TABLE `__new_rules_fired` RENAME TO `rules_fired`;--> statement-breakpoint
CREATE INDEX `records_by_op` ON `records` (body ->> 'op',`at`) WHERE rule is null and +kind = 'reject';--> statement-breakpoint
CREATE TABLE `sent_forms` (
	`key` text PRIMARY KEY NOT NULL,
	`result` text,
	`expires_at` integer NOT NULL
);--> statement-breakpoint
CREATE TABLE `evictions` (
	`day` integer NOT NULL,
	`device` text NOT NULL,
	`records` integer NOT NULL,
	PRIMARY KEY(`day`, `device`)
);
--> statement-breakpoint
CREATE TABLE `full_sizes` (
	`at` integer PRIMARY KEY NOT NULL,
	`bytes` integer NOT NULL,
	`padding` text
);
--> statement-breakpoint
ALTER TABLE `deliveries` ADD `running` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `deliveries` ADD `run_size` integer;--> statement-breakpoint
ALTER TABLE `erasures` ADD `scrubbed` integer DEFAULT false NOT NULL;--> statement-breakpoint
-- Erasures of 0.1.0 left their text in the file, so the next run of the jobs rewrites it.
INSERT OR IGNORE INTO `erasures` (`device`) SELECT '' FROM `audit_log` WHERE `action` = 'data.erase' LIMIT 1;--> statement-breakpoint
CREATE TABLE `policy_teams` (
	`key` text NOT NULL,
	`variant` text NOT NULL,
	`serial` integer NOT NULL,
	PRIMARY KEY(`key`, `variant`)
);
--> statement-breakpoint
CREATE TABLE `reports` (
	`id` text PRIMARY KEY NOT NULL,
	`device` text NOT NULL,
	`record` text NOT NULL,
	`rule` text NOT NULL,
	`reject` text NOT NULL,
	`evidence` text NOT NULL,
	`reason` text,
	`received_at` integer NOT NULL,
	`closed_at` integer,
	`closed_by` text,
	`reply` text
);
--> statement-breakpoint
CREATE INDEX `reports_by_device` ON `reports` (`device`,`closed_at`);--> statement-breakpoint
CREATE INDEX `open_reports` ON `reports` (`id`) WHERE closed_at is null;--> statement-breakpoint
CREATE TABLE `unlisted_teams` (
	`key` text PRIMARY KEY NOT NULL
);--> statement-breakpoint
-- Team names now ignore letter case, and are stored in lower case. SQLite's lower() knows only ASCII.
CREATE TABLE named_teams AS
SELECT team.key AS name, variant.value AS variant, max(serial) AS serial
FROM releases, json_each('["stable","candidate"]') AS variant, json_each(payload, '$.' || variant.value || '.teams') AS team
GROUP BY 1, 2;--> statement-breakpoint
CREATE TABLE team_keys (name text PRIMARY KEY, key text NOT NULL);--> statement-breakpoint
INSERT OR IGNORE INTO team_keys SELECT name, name FROM named_teams;--> statement-breakpoint
INSERT OR IGNORE INTO team_keys SELECT DISTINCT substr(audience, 6), substr(audience, 6) FROM mail WHERE audience GLOB 'team:*';--> statement-breakpoint
INSERT OR IGNORE INTO team_keys SELECT DISTINCT team, team FROM invites WHERE team IS NOT NULL;--> statement-breakpoint
INSERT OR IGNORE INTO team_keys SELECT DISTINCT team, team FROM devices WHERE team IS NOT NULL;--> statement-breakpoint
INSERT OR IGNORE INTO team_keys SELECT DISTINCT team, team FROM records WHERE team IS NOT NULL;--> statement-breakpoint
INSERT OR IGNORE INTO team_keys SELECT DISTINCT team, team FROM hourly_activity WHERE team IS NOT NULL;--> statement-breakpoint
INSERT OR IGNORE INTO team_keys SELECT DISTINCT team, team FROM hourly_rules WHERE team IS NOT NULL;--> statement-breakpoint
INSERT OR IGNORE INTO team_keys SELECT DISTINCT team, team FROM daily_rules WHERE team IS NOT NULL;--> statement-breakpoint
INSERT OR IGNORE INTO team_keys SELECT DISTINCT team, team FROM rules_fired WHERE team IS NOT NULL;--> statement-breakpoint
WITH RECURSIVE letters(capitals, smalls) AS (VALUES (
	'ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖØÙÚÛÜÝÞĀĂĄĆĈĊČĎĐĒĔĖĘĚĜĞĠĢĤĦĨĪĬĮĲĴĶĹĻĽĿŁŃŅŇŊŌŎŐŒŔŖŘŚŜŞŠŢŤŦŨŪŬŮŰŲŴŶŸŹŻŽƁƂƄƆƇƉƊƋƎƏƐƑƓƔƖƗƘƜƝƟƠƢƤƦƧƩƬƮƯƱƲƳƵƷƸƼǄǅǇǈǊǋǍǏǑǓǕǗǙǛǞǠǢǤǦǨǪǬǮǱǲǴǶǷǸǺǼǾȀȂȄȆȈȊȌȎȐȒȔȖȘȚȜȞȠȢȤȦȨȪȬȮȰȲȺȻȽȾɁɃɄɅɆɈɊɌɎͰͲͶͿΆΈΉΊΌΎΏΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩΪΫϏϘϚϜϞϠϢϤϦϨϪϬϮϴϷϹϺϽϾϿЀЁЂЃЄЅІЇЈЉЊЋЌЍЎЏАБВГДЕЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯѠѢѤѦѨѪѬѮѰѲѴѶѸѺѼѾҀҊҌҎҐҒҔҖҘҚҜҞҠҢҤҦҨҪҬҮҰҲҴҶҸҺҼҾӀӁӃӅӇӉӋӍӐӒӔӖӘӚӜӞӠӢӤӦӨӪӬӮӰӲӴӶӸӺӼӾԀԂԄԆԈԊԌԎԐԒԔԖԘԚԜԞԠԢԤԦԨԪԬԮԱԲԳԴԵԶԷԸԹԺԻԼԽԾԿՀՁՂՃՄՅՆՇՈՉՊՋՌՍՎՏՐՑՒՓՔՕՖႠႡႢႣႤႥႦႧႨႩႪႫႬႭႮႯႰႱႲႳႴႵႶႷႸႹႺႻႼႽႾႿჀჁჂჃჄჅჇჍᎠᎡᎢᎣᎤᎥᎦᎧᎨᎩᎪᎫᎬᎭᎮᎯᎰᎱᎲᎳᎴᎵᎶᎷᎸᎹᎺᎻᎼᎽᎾᎿᏀᏁᏂᏃᏄᏅᏆᏇᏈᏉᏊᏋᏌᏍᏎᏏᏐᏑᏒᏓᏔᏕᏖᏗᏘᏙᏚᏛᏜᏝᏞᏟᏠᏡᏢᏣᏤᏥᏦᏧᏨᏩᏪᏫᏬᏭᏮᏯᏰᏱᏲᏳᏴᏵᲐᲑᲒᲓᲔᲕᲖᲗᲘᲙᲚᲛᲜᲝᲞᲟᲠᲡᲢᲣᲤᲥᲦᲧᲨᲩᲪᲫᲬᲭᲮᲯᲰᲱᲲᲳᲴᲵᲶᲷᲸᲹᲺᲽᲾᲿḀḂḄḆḈḊḌḎḐḒḔḖḘḚḜḞḠḢḤḦḨḪḬḮḰḲḴḶḸḺḼḾṀṂṄṆṈṊṌṎṐṒṔṖṘṚṜṞṠṢṤṦṨṪṬṮṰṲṴṶṸṺṼṾẀẂẄẆẈẊẌẎẐẒẔẞẠẢẤẦẨẪẬẮẰẲẴẶẸẺẼẾỀỂỄỆỈỊỌỎỐỒỔỖỘỚỜỞỠỢỤỦỨỪỬỮỰỲỴỶỸỺỼỾἈἉἊἋἌἍἎἏἘἙἚἛἜἝἨἩἪἫἬἭἮἯἸἹἺἻἼἽἾἿὈὉὊὋὌὍὙὛὝὟὨὩὪὫὬὭὮὯᾈᾉᾊᾋᾌᾍᾎᾏᾘᾙᾚᾛᾜᾝᾞᾟᾨᾩᾪᾫᾬᾭᾮᾯᾸᾹᾺΆᾼῈΈῊΉῌῘῙῚΊῨῩῪΎῬῸΌῺΏῼΩKÅℲↃⰀⰁⰂⰃⰄⰅⰆⰇⰈⰉⰊⰋⰌⰍⰎⰏⰐⰑⰒⰓⰔⰕⰖⰗⰘⰙⰚⰛⰜⰝⰞⰟⰠⰡⰢⰣⰤⰥⰦⰧⰨⰩⰪⰫⰬⰭⰮⰯⱠⱢⱣⱤⱧⱩⱫⱭⱮⱯⱰⱲⱵⱾⱿⲀⲂⲄⲆⲈⲊⲌⲎⲐⲒⲔⲖⲘⲚⲜⲞⲠⲢⲤⲦⲨⲪⲬⲮⲰⲲⲴⲶⲸⲺⲼⲾⳀⳂⳄⳆⳈⳊⳌⳎⳐⳒⳔⳖⳘⳚⳜⳞⳠⳢⳫⳭⳲꙀꙂꙄꙆꙈꙊꙌꙎꙐꙒꙔꙖꙘꙚꙜꙞꙠꙢꙤꙦꙨꙪꙬꚀꚂꚄꚆꚈꚊꚌꚎꚐꚒꚔꚖꚘꚚꜢꜤꜦꜨꜪꜬꜮꜲꜴꜶꜸꜺꜼꜾꝀꝂꝄꝆꝈꝊꝌꝎꝐꝒꝔꝖꝘꝚꝜꝞꝠꝢꝤꝦꝨꝪꝬꝮꝹꝻꝽꝾꞀꞂꞄꞆꞋꞍꞐꞒꞖꞘꞚꞜꞞꞠꞢꞤꞦꞨꞪꞫꞬꞭꞮꞰꞱꞲꞳꞴꞶꞸꞺꞼꞾꟀꟂꟄꟅꟆꟇꟉꟐꟖꟘꟵＡＢＣＤＥＦＧＨＩＪＫＬＭＮＯＰＱＲＳＴＵＶＷＸＹＺ𐐀𐐁𐐂𐐃𐐄𐐅𐐆𐐇𐐈𐐉𐐊𐐋𐐌𐐍𐐎𐐏𐐐𐐑𐐒𐐓𐐔𐐕𐐖𐐗𐐘𐐙𐐚𐐛𐐜𐐝𐐞𐐟𐐠𐐡𐐢𐐣𐐤𐐥𐐦𐐧𐒰𐒱𐒲𐒳𐒴𐒵𐒶𐒷𐒸𐒹𐒺𐒻𐒼𐒽𐒾𐒿𐓀𐓁𐓂𐓃𐓄𐓅𐓆𐓇𐓈𐓉𐓊𐓋𐓌𐓍𐓎𐓏𐓐𐓑𐓒𐓓𐕰𐕱𐕲𐕳𐕴𐕵𐕶𐕷𐕸𐕹𐕺𐕼𐕽𐕾𐕿𐖀𐖁𐖂𐖃𐖄𐖅𐖆𐖇𐖈𐖉𐖊𐖌𐖍𐖎𐖏𐖐𐖑𐖒𐖔𐖕𐲀𐲁𐲂𐲃𐲄𐲅𐲆𐲇𐲈𐲉𐲊𐲋𐲌𐲍𐲎𐲏𐲐𐲑𐲒𐲓𐲔𐲕𐲖𐲗𐲘𐲙𐲚𐲛𐲜𐲝𐲞𐲟𐲠𐲡𐲢𐲣𐲤𐲥𐲦𐲧𐲨𐲩𐲪𐲫𐲬𐲭𐲮𐲯𐲰𐲱𐲲𑢠𑢡𑢢𑢣𑢤𑢥𑢦𑢧𑢨𑢩𑢪𑢫𑢬𑢭𑢮𑢯𑢰𑢱𑢲𑢳𑢴𑢵𑢶𑢷𑢸𑢹𑢺𑢻𑢼𑢽𑢾𑢿𖹀𖹁𖹂𖹃𖹄𖹅𖹆𖹇𖹈𖹉𖹊𖹋𖹌𖹍𖹎𖹏𖹐𖹑𖹒𖹓𖹔𖹕𖹖𖹗𖹘𖹙𖹚𖹛𖹜𖹝𖹞𖹟𞤀𞤁𞤂𞤃𞤄𞤅𞤆𞤇𞤈𞤉𞤊𞤋𞤌𞤍𞤎𞤏𞤐𞤑𞤒𞤓𞤔𞤕𞤖𞤗𞤘𞤙𞤚𞤛𞤜𞤝𞤞𞤟𞤠𞤡İς',
	'àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþāăąćĉċčďđēĕėęěĝğġģĥħĩīĭįĳĵķĺļľŀłńņňŋōŏőœŕŗřśŝşšţťŧũūŭůűųŵŷÿźżžɓƃƅɔƈɖɗƌǝəɛƒɠɣɩɨƙɯɲɵơƣƥʀƨʃƭʈưʊʋƴƶʒƹƽǆǆǉǉǌǌǎǐǒǔǖǘǚǜǟǡǣǥǧǩǫǭǯǳǳǵƕƿǹǻǽǿȁȃȅȇȉȋȍȏȑȓȕȗșțȝȟƞȣȥȧȩȫȭȯȱȳⱥȼƚⱦɂƀʉʌɇɉɋɍɏͱͳͷϳάέήίόύώαβγδεζηθικλμνξοπρστυφχψωϊϋϗϙϛϝϟϡϣϥϧϩϫϭϯθϸϲϻͻͼͽѐёђѓєѕіїјљњћќѝўџабвгдежзийклмнопрстуфхцчшщъыьэюяѡѣѥѧѩѫѭѯѱѳѵѷѹѻѽѿҁҋҍҏґғҕҗҙқҝҟҡңҥҧҩҫҭүұҳҵҷҹһҽҿӏӂӄӆӈӊӌӎӑӓӕӗәӛӝӟӡӣӥӧөӫӭӯӱӳӵӷӹӻӽӿԁԃԅԇԉԋԍԏԑԓԕԗԙԛԝԟԡԣԥԧԩԫԭԯաբգդեզէըթժիլխծկհձղճմյնշոչպջռսվտրցւփքօֆⴀⴁⴂⴃⴄⴅⴆⴇⴈⴉⴊⴋⴌⴍⴎⴏⴐⴑⴒⴓⴔⴕⴖⴗⴘⴙⴚⴛⴜⴝⴞⴟⴠⴡⴢⴣⴤⴥⴧⴭꭰꭱꭲꭳꭴꭵꭶꭷꭸꭹꭺꭻꭼꭽꭾꭿꮀꮁꮂꮃꮄꮅꮆꮇꮈꮉꮊꮋꮌꮍꮎꮏꮐꮑꮒꮓꮔꮕꮖꮗꮘꮙꮚꮛꮜꮝꮞꮟꮠꮡꮢꮣꮤꮥꮦꮧꮨꮩꮪꮫꮬꮭꮮꮯꮰꮱꮲꮳꮴꮵꮶꮷꮸꮹꮺꮻꮼꮽꮾꮿᏸᏹᏺᏻᏼᏽაბგდევზთიკლმნოპჟრსტუფქღყშჩცძწჭხჯჰჱჲჳჴჵჶჷჸჹჺჽჾჿḁḃḅḇḉḋḍḏḑḓḕḗḙḛḝḟḡḣḥḧḩḫḭḯḱḳḵḷḹḻḽḿṁṃṅṇṉṋṍṏṑṓṕṗṙṛṝṟṡṣṥṧṩṫṭṯṱṳṵṷṹṻṽṿẁẃẅẇẉẋẍẏẑẓẕßạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịọỏốồổỗộớờởỡợụủứừửữựỳỵỷỹỻỽỿἀἁἂἃἄἅἆἇἐἑἒἓἔἕἠἡἢἣἤἥἦἧἰἱἲἳἴἵἶἷὀὁὂὃὄὅὑὓὕὗὠὡὢὣὤὥὦὧᾀᾁᾂᾃᾄᾅᾆᾇᾐᾑᾒᾓᾔᾕᾖᾗᾠᾡᾢᾣᾤᾥᾦᾧᾰᾱὰάᾳὲέὴήῃῐῑὶίῠῡὺύῥὸόὼώῳωkåⅎↄⰰⰱⰲⰳⰴⰵⰶⰷⰸⰹⰺⰻⰼⰽⰾⰿⱀⱁⱂⱃⱄⱅⱆⱇⱈⱉⱊⱋⱌⱍⱎⱏⱐⱑⱒⱓⱔⱕⱖⱗⱘⱙⱚⱛⱜⱝⱞⱟⱡɫᵽɽⱨⱪⱬɑɱɐɒⱳⱶȿɀⲁⲃⲅⲇⲉⲋⲍⲏⲑⲓⲕⲗⲙⲛⲝⲟⲡⲣⲥⲧⲩⲫⲭⲯⲱⲳⲵⲷⲹⲻⲽⲿⳁⳃⳅⳇⳉⳋⳍⳏⳑⳓⳕⳗⳙⳛⳝⳟⳡⳣⳬⳮⳳꙁꙃꙅꙇꙉꙋꙍꙏꙑꙓꙕꙗꙙꙛꙝꙟꙡꙣꙥꙧꙩꙫꙭꚁꚃꚅꚇꚉꚋꚍꚏꚑꚓꚕꚗꚙꚛꜣꜥꜧꜩꜫꜭꜯꜳꜵꜷꜹꜻꜽꜿꝁꝃꝅꝇꝉꝋꝍꝏꝑꝓꝕꝗꝙꝛꝝꝟꝡꝣꝥꝧꝩꝫꝭꝯꝺꝼᵹꝿꞁꞃꞅꞇꞌɥꞑꞓꞗꞙꞛꞝꞟꞡꞣꞥꞧꞩɦɜɡɬɪʞʇʝꭓꞵꞷꞹꞻꞽꞿꟁꟃꞔʂᶎꟈꟊꟑꟗꟙꟶａｂｃｄｅｆｇｈｉｊｋｌｍｎｏｐｑｒｓｔｕｖｗｘｙｚ𐐨𐐩𐐪𐐫𐐬𐐭𐐮𐐯𐐰𐐱𐐲𐐳𐐴𐐵𐐶𐐷𐐸𐐹𐐺𐐻𐐼𐐽𐐾𐐿𐑀𐑁𐑂𐑃𐑄𐑅𐑆𐑇𐑈𐑉𐑊𐑋𐑌𐑍𐑎𐑏𐓘𐓙𐓚𐓛𐓜𐓝𐓞𐓟𐓠𐓡𐓢𐓣𐓤𐓥𐓦𐓧𐓨𐓩𐓪𐓫𐓬𐓭𐓮𐓯𐓰𐓱𐓲𐓳𐓴𐓵𐓶𐓷𐓸𐓹𐓺𐓻𐖗𐖘𐖙𐖚𐖛𐖜𐖝𐖞𐖟𐖠𐖡𐖣𐖤𐖥𐖦𐖧𐖨𐖩𐖪𐖫𐖬𐖭𐖮𐖯𐖰𐖱𐖳𐖴𐖵𐖶𐖷𐖸𐖹𐖻𐖼𐳀𐳁𐳂𐳃𐳄𐳅𐳆𐳇𐳈𐳉𐳊𐳋𐳌𐳍𐳎𐳏𐳐𐳑𐳒𐳓𐳔𐳕𐳖𐳗𐳘𐳙𐳚𐳛𐳜𐳝𐳞𐳟𐳠𐳡𐳢𐳣𐳤𐳥𐳦𐳧𐳨𐳩𐳪𐳫𐳬𐳭𐳮𐳯𐳰𐳱𐳲𑣀𑣁𑣂𑣃𑣄𑣅𑣆𑣇𑣈𑣉𑣊𑣋𑣌𑣍𑣎𑣏𑣐𑣑𑣒𑣓𑣔𑣕𑣖𑣗𑣘𑣙𑣚𑣛𑣜𑣝𑣞𑣟𖹠𖹡𖹢𖹣𖹤𖹥𖹦𖹧𖹨𖹩𖹪𖹫𖹬𖹭𖹮𖹯𖹰𖹱𖹲𖹳𖹴𖹵𖹶𖹷𖹸𖹹𖹺𖹻𖹼𖹽𖹾𖹿𞤢𞤣𞤤𞤥𞤦𞤧𞤨𞤩𞤪𞤫𞤬𞤭𞤮𞤯𞤰𞤱𞤲𞤳𞤴𞤵𞤶𞤷𞤸𞤹𞤺𞤻𞤼𞤽𞤾𞤿𞥀𞥁𞥂𞥃iσ'
)), folded(name, done, rest) AS (
	SELECT name, '', lower(name) FROM team_keys
	UNION ALL
	SELECT name, done || iif(instr(capitals, substr(rest, 1, 1)), substr(smalls, instr(capitals, substr(rest, 1, 1)), 1), substr(rest, 1, 1)), substr(rest, 2)
	FROM folded, letters WHERE rest != ''
)
INSERT OR REPLACE INTO team_keys SELECT name, done FROM folded WHERE rest = '';--> statement-breakpoint
INSERT INTO policy_teams SELECT key, variant, max(serial) FROM named_teams JOIN team_keys USING (name) GROUP BY 1, 2;--> statement-breakpoint
DELETE FROM team_keys WHERE name = key;--> statement-breakpoint
UPDATE invites SET team = (SELECT key FROM team_keys WHERE name = team) WHERE team IN (SELECT name FROM team_keys);--> statement-breakpoint
UPDATE devices SET team = (SELECT key FROM team_keys WHERE name = team) WHERE team IN (SELECT name FROM team_keys);--> statement-breakpoint
UPDATE records SET team = (SELECT key FROM team_keys WHERE name = team) WHERE team IN (SELECT name FROM team_keys);--> statement-breakpoint
UPDATE mail SET audience = (SELECT 'team:' || key FROM team_keys WHERE 'team:' || name = audience) WHERE audience IN (SELECT 'team:' || name FROM team_keys);--> statement-breakpoint
INSERT INTO hourly_activity (team, hour, records, allowed, refused, errors, enforced, suppressed)
SELECT key, hour, records, allowed, refused, errors, enforced, suppressed FROM hourly_activity JOIN team_keys ON name = team WHERE true
ON CONFLICT DO UPDATE SET records = records + excluded.records, allowed = allowed + excluded.allowed, refused = refused + excluded.refused, errors = errors + excluded.errors, enforced = enforced + excluded.enforced, suppressed = suppressed + excluded.suppressed;--> statement-breakpoint
DELETE FROM hourly_activity WHERE team IN (SELECT name FROM team_keys);--> statement-breakpoint
INSERT INTO hourly_rules (team, hour, op, rule, layer, enforced, suppressed, exceptions, overrides, reports)
SELECT key, hour, op, rule, layer, enforced, suppressed, exceptions, overrides, reports FROM hourly_rules JOIN team_keys ON name = team WHERE true
ON CONFLICT DO UPDATE SET enforced = enforced + excluded.enforced, suppressed = suppressed + excluded.suppressed, exceptions = exceptions + excluded.exceptions, overrides = overrides + excluded.overrides, reports = reports + excluded.reports;--> statement-breakpoint
DELETE FROM hourly_rules WHERE team IN (SELECT name FROM team_keys);--> statement-breakpoint
INSERT INTO daily_rules (team, hour, op, rule, layer, enforced, suppressed, exceptions, overrides, reports)
SELECT key, hour, op, rule, layer, enforced, suppressed, exceptions, overrides, reports FROM daily_rules JOIN team_keys ON name = team WHERE true
ON CONFLICT DO UPDATE SET enforced = enforced + excluded.enforced, suppressed = suppressed + excluded.suppressed, exceptions = exceptions + excluded.exceptions, overrides = overrides + excluded.overrides, reports = reports + excluded.reports;--> statement-breakpoint
DELETE FROM daily_rules WHERE team IN (SELECT name FROM team_keys);--> statement-breakpoint
INSERT INTO rules_fired (team, rule, hour)
SELECT key, rule, hour FROM rules_fired JOIN team_keys ON name = team WHERE true
ON CONFLICT DO UPDATE SET hour = max(hour, excluded.hour);--> statement-breakpoint
DELETE FROM rules_fired WHERE team IN (SELECT name FROM team_keys);--> statement-breakpoint
DROP TABLE team_keys;--> statement-breakpoint
DROP TABLE named_teams;--> statement-breakpoint
-- Nobody has answered the reports that came before the queue.
INSERT INTO reports (id, device, record, rule, reject, evidence, reason, received_at)
SELECT printf('%012x', received_at) || lower(hex(randomblob(10))), device, id, ifnull(rule, body ->> 'op'),
	body ->> 'reject', body ->> 'evidence', nullif(body ->> 'reason', ''), received_at
FROM records WHERE kind = 'report' AND device IN (SELECT id FROM devices);
