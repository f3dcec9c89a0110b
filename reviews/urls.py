"""Every page's address. The admin adds its own, and the API's are in `api_urls`."""

from django.contrib.auth.views import LogoutView
from django.urls import path

from .accounts.views import account, sessions, sign_in
from .attachments import views as attachments
from .audit.views import exports, receipts
from .batches import views as batches
from .controls import views as controls
from .judge.views import judges, ratings
from .notifications import views as notifications
from .oversight.views import probes, reviewers, second_looks
from .policy import views as policy
from .quality import views as quality
from .queue.views import autosave, console, questions, queue, replies, review, submit
from .releases import views as releases
from .staffing.views import absences
from .staffing.views import figures as staffing
from .threads.views import attention, inspector, start, threads, unfinished

urlpatterns = [
    path("", account.home, name="home"),
    path("sign-in/", sign_in.password, name="sign-in"),
    path("sign-in/code/", sign_in.code, name="sign-in-code"),
    path("sign-in/demo/", sign_in.demo, name="demo-sign-in"),
    path("sign-in/first-admin/<key>/", sign_in.first_admin, name="first-admin"),
    path("sign-in/reset/", sign_in.ask_for_reset, name="ask-for-reset"),
    path("sign-in/reset/<uuid:person_id>/<key>/", sign_in.reset, name="reset"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("account/", account.account, name="account"),
    path("account/authenticator/", account.authenticator, name="authenticator"),
    path("account/preferences/", account.preferences, name="preferences"),
    path("account/idle/", sessions.idle, name="idle"),
    path("notifications/<int:up_to>/dismiss/", notifications.dismiss_notifications, name="dismiss"),
    path("queue/", queue.queue, name="queue"),
    path("queue/claim-next/", queue.claim_next, name="claim-next"),
    path("queue/views/", queue.save_view, name="save-view"),
    path("queue/views/<int:view_id>/delete/", queue.delete_view, name="delete-view"),
    path("decisions/", queue.decisions, name="decisions"),
    path("reviews/<uuid:review_id>/", review.review, name="review"),
    path("reviews/<uuid:review_id>/claim/", review.take, name="claim"),
    path("reviews/<uuid:review_id>/submit/", submit.submit, name="submit"),
    path("reviews/<uuid:review_id>/draft/", autosave.draft, name="draft"),
    path("reviews/<uuid:review_id>/pulse/", autosave.pulse, name="pulse"),
    path("reviews/<uuid:review_id>/questions/<uuid:enquiry_id>/", questions.question, name="question"),
    path("reviews/<uuid:review_id>/files/<slug:digest>/", attachments.viewer, name="file"),
    path("reviews/<uuid:review_id>/files/<slug:digest>/download/", attachments.download, name="download"),
    path("reviews/<uuid:review_id>/files/<slug:digest>/<int:number>/", attachments.viewer, name="file-page"),
    path("reviews/<uuid:review_id>/files/<slug:digest>/<int:number>/picture/", attachments.picture, name="picture"),
    path("console/", console.overview, name="console"),
    path("console/work/", console.work, name="console-work"),
    path("console/people/", console.people, name="console-people"),
    path("console/people/<uuid:person_id>/away/", console.away, name="away"),
    path("console/staffing/", staffing.summary, name="staffing"),
    path("console/staffing/hours/", staffing.hours, name="staffing-hours"),
    path("console/staffing/people-needed/", staffing.need, name="staffing-need"),
    path("console/staffing/weekly-summary/", staffing.set_summary, name="weekly-summary"),
    path("console/staffing/absences/", absences.absences, name="absences"),
    path("console/staffing/absences/<uuid:absence_id>/cancel/", absences.cancel, name="cancel-absence"),
    path("console/replies/", replies.replies, name="console-replies"),
    path("console/agents/", controls.agents, name="console-agents"),
    path("console/agents/control/", controls.control, name="control"),
    path("quality/", quality.dashboard, name="quality"),
    path("quality/overrides/", quality.overrides, name="export-overrides"),
    path("quality/backtest/<uuid:agent_id>/<int:number>/", policy.threshold, name="threshold"),
    path("quality/reviewers/", reviewers.reviewers, name="reviewers"),
    path("quality/reviewers/<uuid:person_id>/", reviewers.act, name="act-on-reviewer"),
    path("quality/probes/", probes.probes, name="probes"),
    path("quality/probes/new/<uuid:review_id>/", probes.make, name="make-probe"),
    path("quality/probes/<uuid:case_id>/", probes.probe, name="probe"),
    path("quality/probes/<uuid:case_id>/retire/", probes.retire, name="retire-probe"),
    path("quality/second-looks/", second_looks.second_looks, name="second-looks"),
    path("quality/second-looks/next/", second_looks.take, name="take-second-look"),
    path("quality/second-looks/<uuid:look_id>/", second_looks.second_look, name="second-look"),
    path("quality/judge/", judges.judges, name="judges"),
    path("quality/judge/<uuid:agent_id>/", judges.judge, name="judge"),
    path("quality/judge/<uuid:agent_id>/edit/", judges.edit, name="edit-judge"),
    path("quality/judge/<uuid:agent_id>/switch/", judges.switch, name="switch-judge"),
    path("quality/judge/<uuid:agent_id>/draw/", ratings.draw, name="draw-to-rate"),
    path("quality/judge/<uuid:agent_id>/rate/", ratings.rating, name="judge-rating"),
    path("releases/", releases.overview, name="releases"),
    path("releases/<uuid:agent_id>/", releases.agent_releases, name="agent-releases"),
    path("releases/<uuid:agent_id>/assistants/", releases.add_version, name="add-version"),
    path("receipts/", receipts.receipts, name="receipts"),
    path("receipts/<uuid:receipt_id>/", receipts.receipt, name="receipt"),
    path("receipts/cases/<uuid:review_id>/", receipts.case, name="case"),
    path("receipts/log/", receipts.log, name="log"),
    path("receipts/log/head/", exports.tree_head, name="tree-head"),
    path("receipts/log/key/", exports.public_key, name="public-key"),
    path("receipts/csv/", exports.csv, name="export-csv"),
    path("receipts/pack/", exports.pack, name="export-pack"),
    path("receipts/incident/", exports.incident, name="incident"),
    path("attention/", attention.attention, name="attention"),
    path("alarms/<uuid:alarm_id>/clear/", attention.clear_alarm, name="clear-alarm"),
    path("threads/", threads.threads, name="threads"),
    path("threads/start/", start.start_thread, name="start-thread"),
    path("threads/<uuid:thread_id>/", inspector.inspector, name="thread"),
    path("threads/<uuid:thread_id>/intervene/", attention.intervene, name="intervene"),
    path("threads/<uuid:thread_id>/unfinished/", unfinished.unfinished, name="unfinished"),
    path("threads/<uuid:thread_id>/checkpoints/<slug:checkpoint_id>/", inspector.checkpoint, name="checkpoint"),
    path("threads/<uuid:thread_id>/checkpoints/<slug:checkpoint_id>/fork/", inspector.fork_thread, name="fork"),
    path("batches/", batches.batches, name="batches"),
    path("batches/<uuid:batch_id>/", batches.batch, name="batch"),
    path("batches/<uuid:batch_id>/pause/", batches.pause, name="pause-batch"),
    path("batches/<uuid:batch_id>/resume/", batches.resume, name="resume-batch"),
    path("batches/<uuid:batch_id>/cancel/", batches.cancel, name="cancel-batch"),
]
