import pytest

from shadow.classify.names import name_of


@pytest.mark.parametrize(
    ("name", "without"),
    [
        ("arn:aws:bedrock:us-east-1:123456789012:profile/x", "x"),
        ("bedrock/arn:aws:bedrock:us-east-1:123456789012:p/x", "bedrock/arn:aws:bedrock:us-east-1:[redacted]:p/x"),
        ("bedrock/arn:aws:bedrock:us-east-1:202501011200:p/x", "bedrock/arn:aws:bedrock:us-east-1:[redacted]:p/x"),
        ("sagemaker-123456789012-chat", "sagemaker-[redacted]-chat"),
        ("projects/5551234/locations/us/endpoints/7", "endpoints/7"),
        ("vertex/projects/5551234/locations/us/endpoints/7", "vertex/projects/[redacted]/locations/us/endpoints/7"),
        ("tuned-202501011200", "tuned-202501011200"),
    ],
)
def test_a_name_loses_its_account_and_keeps_its_date(name, without):
    assert name_of(name) == without
