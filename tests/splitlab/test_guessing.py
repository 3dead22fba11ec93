"""The guessed target and identifiers, on made-up rows under the headers and shapes of well-known tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from splitlab.datasets import first_release
from splitlab.datasets.for_command import training_rows
from splitlab.datasets.guessing import likely_targets
from splitlab.datasets.usual_names import says_identifier
from splitlab.limits import HOSTED
from splitlab.reading import ReadOptions, read_bytes
from splitlab.state.samples import SAMPLES, sample_bytes

FILES = Path(__file__).parents[1] / "files"
# name:shape, with * on the target. t3 is three words, n3 three whole numbers, s a serial number in no order, u a text
# of its own in each row, and ? some blanks. A column without a shape has fractions.
TABLES = """
PassengerId:s *Survived:n2 Pclass:n3 Name:u Sex:t2 Age SibSp:n7 Parch:n7 Ticket:u Fare Cabin:t99? Embarked:t3?
*survived:n2 pclass:n3 sex:t2 age fare embarked:t3 class:t3 who:t3 deck:t7? alive:t2 alone:t2
Class:t4 Sex:t2 Age:t2 *Survived:t2
*class:t2 cap-shape:t6 bruises:t2 odor:t9 veil-type:t1 ring-type:t5 population:t6 habitat:t7
age:n40 sex:n2 cp:n4 chol:n150 fbs:n2 oldpeak thal:n4 *target:n2
id:s age:n40 sex:t2 dataset:t4 cp:t4 thal:t3? *num:n5
Age:n40 Sex:t2 ChestPainType:t4 ST_Slope:t3 *HeartDisease:n2
*HeartDisease:t2 BMI Smoking:t2 Stroke:t2 Sex:t2 AgeCategory:t13 Diabetic:t4 KidneyDisease:t2 SkinCancer:t2
age anaemia:n2 diabetes:n2 sex:n2 smoking:n2 time:n140 *DEATH_EVENT:n2
male:n2 age:n30 prevalentStroke:n2 diabetes:n2 glucose *TenYearCHD:n2
*Diabetes_012:n3 HighBP:n2 BMI:n60 Stroke:n2 HeartDiseaseorAttack:n2 Sex:n2 Age:n13 Education:n6 Income:n8
customerID:u gender:t2 SeniorCitizen:n2 tenure:n70 Contract:t3 TotalCharges *Churn:t2
CustomerID:s *Churn:n2 Tenure:n30 Gender:t2 MaritalStatus:t3 Complain:n2 CashbackAmount
RowNumber:s CustomerId:s Surname:t99 Geography:t3 *Exited:n2 Complain:n2 Card_Type:t4 Point_Earned:n150
CLIENTNUM:s *Attrition_Flag:t2 Customer_Age:n40 Gender:t2 Marital_Status:t4 Card_Category:t4 Ratio
age:n60 job:t12 default:t2 housing:t2 loan:t2 poutcome:t4 *y:t2
age:n60 job:t12 default:t2 housing:t2 loan:t2 poutcome:t4 *deposit:t2
*Wine:n3 Alcohol Malic.acid Mg:n50 Proline:n120
fixed_acidity pH alcohol *quality:n6 Id:s
type:t2 fixed_acidity pH alcohol *quality:n7
id:s *diagnosis:t2 radius_mean texture_mean fractal_dimension_worst
c1:s *c2:t2 c3 c4 c5
c1:s c2:n10 c3:n10 c4:n9 *c5:n2
*c1:t26 c2:n16 c3:n16 c4:n16 c5:n16
*c1:n2 c2:n3 c3:n3 c4:n4 c5:n2 c6:u
*c1:w2 c2:t2 c3:t2 c4:t2 c5:t2 c6:t2 c7:t2?
Loan_ID:u Gender:t2? Married:t2 Credit_History:n2? Property_Area:t3 *Loan_Status:t2
person_age:n50 loan_intent:t6 loan_grade:t7 *loan_status:n2 cb_person_default_on_file:t2 cred_hist_length:n29
ID:s Age:n40 ZIP_Code:n99 Family:n4 *Personal_Loan:n2 CD_Account:n2 Online:n2 CreditCard:n2
id:s gender:t3 age hypertension:n2 heart_disease:n2 work_type:t5 smoking_status:t4 *stroke:n2
Age:n40 *Attrition:t2 BusinessTravel:t3 EmployeeNumber:s JobSatisfaction:n4 PerformanceRating:n2 YearsWithManager:n18
satisfaction_level last_evaluation Work_accident:n2 *left:n2 promotion_last_5years:n2 sales:t10 salary:t3
Age:n50 Sex:t2 BP:t3 Cholesterol:t2 Na_to_K *Drug:t5
Day:u Outlook:t3 Temperature:t3 Humidity:t2 Wind:t2 *PlayTennis:t2
User_ID:s Gender:t2 Age:n40 EstimatedSalary:n110 *Purchased:n2
id:s Gender:t2 Customer_Type:t2 Class:t3 Distance *satisfaction:t2
*species:t3 island:t3 bill_length_mm body_mass_g:n90 sex:t2?
age:n70 workclass:t8 marital-status:t7 race:t5 sex:t2 native-country:t40 *income:t2
hotel:t2 *is_canceled:n2 lead_time:n150 deposit_type:t3 reservation_status:t3 customer_type:t4
Date:u Location:t40 RainToday:t2 *RainTomorrow:t2?
name:u Fo Jitter *status:n2 RPDE PPE
animal_name:u hair:n2 legs:n6 catsize:n2 *class_type:n7
Sex:t3 Length Diameter *Rings:n28
long_hair:n2 forehead_width nose_wide:n2 *gender:t2
*label:n10 pixel0:n1 pixel1:n99 pixel2:n3
UDI:s Product_ID:u Type:t3 Torque *Machine_failure:n2 TWF:n2 RNF:n2
step:n99 type:t5 amount nameOrig:u newbalanceDest *isFraud:n2 isFlaggedFraud:n2
x y:n9 *colour:t3
age:n40 sex:t2 bmi children:n6 smoker:t2 region:t4 *charges
crim chas:n2 rad:n9 lstat *medv
a b *c
"""
CLASS_NAMES = "Класс 결과 判定 是否违约 SINIF Decyzja Diagnóstico Aprovado Ergebnis Résultat Kelas Kết_quả"


def made_up(header, n_rows=600):
    rng, columns = np.random.default_rng(0), {}
    for part in header.split():
        name, _, shape = part.lstrip("*").partition(":")
        if shape in ("", "s", "u"):
            serial = rng.permutation(n_rows) * 7 + 1000
            values = pd.Series({"": rng.random(n_rows).round(9), "s": serial, "u": [f"r{n}" for n in serial]}[shape])
        else:
            values = pd.Series(rng.integers(int(shape[1:].rstrip("?")), size=n_rows))
            values = values if shape[0] == "n" else shape[0] + values.astype(str)
        columns[name] = values.mask(rng.random(n_rows) < 0.03) if "?" in shape else values
    return pd.DataFrame(columns)


def guessed(content):
    return training_rows(read_bytes(content, ReadOptions()), None, (), None)[0]


@pytest.mark.parametrize("header", TABLES.strip().splitlines())
def test_well_known_tables(header):
    dataset = guessed(made_up(header).to_csv(index=False).encode())
    assert dataset.target == header.partition("*")[2].split()[0].partition(":")[0]
    assert len(dataset.classes) <= 30


@pytest.mark.parametrize("name", CLASS_NAMES.split())
def test_a_usual_name_in_another_language_wins_from_the_middle(name):
    assert likely_targets(made_up(f"a:t3 b {name}:t2 c d:t3"))[0] == name


def test_a_name_that_asks_whether_wins_however_it_is_written():
    for name in ("isFraud", "is_fraud", "IS_FRAUD", "isfraud", "ISFRAUD"):
        assert likely_targets(made_up(f"a:t3 b {name}:n2 c d:t3"))[0] == name


def test_a_declaration_wins_unless_it_would_be_refused():
    frame = made_up("a:t3 b:t2 same:t1 many:t99 class:t2")
    found = [likely_targets(frame, HOSTED, declared)[0] for declared in ("b", "same", "many")]
    assert found == ["b", "class", "class"]
    assert likely_targets(made_up("a:t3 b label:t99"), HOSTED)[0] == "a"


def test_small_files():
    early, last = (guessed((FILES / f"target-{name}.csv").read_bytes()) for name in ("early", "last"))
    assert (early.target, early.roles["id"], last.target) == ("Survived", "ignored", "deposit")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_has_the_same_target_when_it_is_uploaded(name):
    frame = read_bytes(sample_bytes(name), ReadOptions()).frame
    assert guessed(sample_bytes(name)).target == first_release.guess_target(frame) == frame.columns[-1]


def test_only_identifier_names_with_different_whole_numbers_are_ignored():
    dataset = guessed(made_up("CustomerId:s income:s store_id:n9 id_score class:t2").to_csv(index=False).encode())
    assert dataset.features == ["income", "store_id", "id_score"]
    names = ["ID", "Serial No.", "EmployeeNumber", "id_cliente", "Номер", "고객번호", "用户ID", "Sample code number"]
    assert all(map(says_identifier, names))
    assert not any(map(says_identifier, ["paid", "number of visits", "num_words", "price index", "humidity"]))


def test_without_names_the_column_that_follows_from_the_others_wins():
    frame = made_up("c1:t2 c2:t9 c3:t4? c4:t7")
    assert likely_targets(frame)[:2] == ["c4", "c1"]
    frame["c1"] = np.where(frame["c2"] < "t4", "e", "p")
    assert likely_targets(frame)[:2] == ["c1", "c4"]
