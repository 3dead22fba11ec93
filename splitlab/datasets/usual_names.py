"""What a column's name suggests, in the languages that published tables are written in."""

import re
import unicodedata

_WORD_BREAK = re.compile(r"(?<=[a-z\u1100-\u9fff])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[\W\d_]+")
_UNSPACED = re.compile("[\u1100-\u11ff\u3040-\u9fff]")
_PLAIN_LETTERS = str.maketrans("ıłđ", "ild")
_WHETHER = unicodedata.normalize("NFKD", "여부")
_OPINIONS = {"flagged", "predicted", "suspected"}
_FILLERS = {"is", "has", "was", "flag", "binary", "yn", "value", "col", "column", "var", "variable"}


def words_of(name: str) -> list[str]:
    """In lower case, without accents or digits.

    >>> words_of("PassengerId"), words_of("Sınıf_2")
    (['passenger', 'id'], ['sinif'])
    """
    bare = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    return [word.casefold().translate(_PLAIN_LETTERS) for word in _WORD_BREAK.split(bare) if word]


def _names(text: str) -> frozenset[str]:
    return frozenset("".join(words_of(name)) for name in text.split())


_CLASS = _names(
    "class classes target label labels classlabel targetclass classification decision"
    " класс метка цель целевая 클래스 레이블 라벨 타겟 타깃 クラス ラベル 目的変数 正解 类别 類別 标签 標籤 目标 目標"
    " sınıf sınıfı etiket hedef karar klasa etykieta decyzja clase etiqueta objetivo clasificación decisión classe"
    " rótulo alvo classificação decisão klasse ziel zielvariable entscheidung cible étiquette kelas klasifikasi"
    " keputusan lớp nhãn phân_loại phân_lớp quyết_định"
)
_OUTCOME = _names(
    "outcome result output response species variety cultivar diagnosis prognosis survived survival churn churned"
    " attrition exited left leave_or_not default defaulted fraud fraudulent spam play play_tennis play_golf"
    " purchase purchased bought buys buys_computer deposit subscribed approved approval accepted admit admitted passed"
    " canceled cancelled bankrupt death died dead readmitted no_show satisfaction sentiment potability poisonous"
    " edible malignant converted clicked promoted hired winner loan_status personal_loan booking_status"
    " rain_tomorrow credit_risk creditability price_range machine_failure serious_dlqin_yrs bad drug"
    " результат исход итог диагноз выжил отток решение 결과 판정 진단 생존 이탈 합격 품종 結果 判定 診断 生存 合否"
    " 品種 解約 结果 诊断 診斷 流失 违约 好瓜 品种 sonuç teşhis tanı oyna wynik diagnoza gatunek resultado"
    " diagnóstico especie sobrevivió sobreviveu jugar jogar aprobado aprovado compra abandono fraude ergebnis"
    " diagnose überlebt spielen résultat diagnostic espèce survie survécu jouer hasil diagnosa kelulusan lulus"
    " layak kelayakan kết_quả chẩn_đoán"
)
_KIND = _names(
    "type kind category status grade quality group risk level rating condition disease heart_disease stroke"
    " diabetes cancer chd failure success win pass letter digit activity genre rings"
    " тип вид категория статус оценка качество группа сорт 등급 종류 유형 분류 여부 상태 種類 分類 区分 評価 等級"
    " 分类 类型 類型 种类 等级 是否 tür durum kategori kalite typ rodzaj kategoria ocena jakość tipo categoría"
    " estado calidad qualidade situação art kategorie qualität catégorie statut qualité jenis keterangan"
    " kualitas loại trạng_thái chất_lượng"
)
_QUANTITY = _names(
    "price medv charges salary sales profit mpg strength house_value цена 가격 価格 价格 價格 房价 fiyat cena"
    " precio preço preis prix harga giá"
)
_BACKGROUND = _names(
    "sex gender age year month day weekday hour date region country city state name race fold split set"
    " пол возраст год 성별 나이 性別 性别 年齢 年龄 cinsiyet yaş płeć wiek sexo género edad idade geschlecht alter"
    " sexe jenis_kelamin usia umur giới_tính tuổi"
)
_IDENTIFIER = _names(
    "id ids uid uuid pid no nr nro num number index idx key code serial ident identifier sno srno slno"
    " rowid userid customerid custid patientid passengerid clientnum employeeid studentid orderid"
    " ид номер код 번호 아이디 순번 학번 番号 编号 編號 序号 序號 学号 numara numarası kimlik sıra numer"
    " lp identyfikator número código identificador matrícula nummer kennung identifiant nomor kode nim nis nik stt mã"
)
_LEADING_IDENTIFIER = _names("код номер kode nomor mã código")


def _match(name: str, usual: frozenset[str]) -> float:
    """1 if the name is a usual one, a half if it holds one."""
    words = [word for word in words_of(name) if word not in _FILLERS]
    whole = "".join(words).removeprefix("是否").removesuffix(_WHETHER)
    if whole in usual or whole.removeprefix("is") in usual or "".join(words_of(name)) in usual:
        return 1
    parts = {*words, *map(str.__add__, words, words[1:])}
    if _UNSPACED.search(whole):
        parts |= {word for word in usual if _UNSPACED.match(word) and word in whole}
    return 0 if parts.isdisjoint(usual) else 0.5


def says_class(name: str) -> bool:
    return _match(name, _CLASS) == 1


def class_points(name: str) -> float:
    """How much a name sounds like a class. Sex, age and the like are usually inputs."""
    if _match(name, _BACKGROUND) == 1:
        return -1.25
    words = words_of(name)
    if len(words) > 1 and all(word in _CLASS or word in _OUTCOME for word in words):  # Such as "Churn Label".
        return 5.5
    if _OPINIONS.intersection(words):  # Such as "isFlaggedFraud", which is someone's guess at the class.
        return 0
    return max(5.5 * _match(name, _CLASS), 4.5 * _match(name, _OUTCOME), {1: 2.5, 0.5: 0.9, 0: 0}[_match(name, _KIND)])


def quantity_points(name: str) -> float:
    """How much a name sounds like a number to predict."""
    return max(5.5 * says_class(name), 3.5 * bool(_match(name, _QUANTITY)))


def says_identifier(name: str) -> bool:
    """Such as id, PassengerId or Serial No., but not "number of visits" or num_visits."""
    words = words_of(name)
    if not words:
        return name.strip() == "#"
    if _UNSPACED.search(words[-1]):
        return words[-1].endswith(tuple(word for word in _IDENTIFIER if _UNSPACED.match(word))) or "id" in words
    leads = words[0] in _LEADING_IDENTIFIER
    is_measure = len(words) > 1 and words[-1] == "index" and words[0] != "row"
    return leads or "id" in words or "".join(words) in _IDENTIFIER or (words[-1] in _IDENTIFIER and not is_measure)
